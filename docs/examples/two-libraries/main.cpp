// One square in two fields, from C++. Needs: ecgen --prime 2^506-45; ecgen --curve curve25519

#include <cstdio>

#include "curve25519.h"
#include "p506_45.h"

int main()
{
    curve25519_fe a;
    uint8_t a_bytes[CURVE25519_FE_BYTES];
    curve25519_fe_set_u64(&a, 2);
    curve25519_fe_sqr_n(&a, &a, 8);
    curve25519_fe_to_bytes(a_bytes, &a);

    p506_45_fe b;
    uint8_t b_bytes[P506_45_FE_BYTES];
    p506_45_fe_set_u64(&b, 2);
    p506_45_fe_sqr_n(&b, &b, 9);
    p506_45_fe_to_bytes(b_bytes, &b);

    std::printf("2^256 = %d and 2^512 = %d\n", a_bytes[0], b_bytes[0] | b_bytes[1] << 8);
}
