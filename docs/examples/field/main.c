#include <stdio.h>
#include "p506_45.h"

int main(void) {
    p506_45_fe a, b;
    p506_45_fe_set_u64(&a, 3);
    p506_45_fe_inv(&b, &a);
    p506_45_fe_mul(&b, &b, &a);
    p506_45_fe_set_u64(&a, 1);
    printf("3 * (1/3) == 1: %s\n", p506_45_fe_equal(&a, &b) ? "yes" : "no");
}
