/* Threads that all make the program's first call at once. */

#define _POSIX_C_SOURCE 200112L
#include <pthread.h>
#include <stdio.h>

#include "n.h"

enum { THREADS = 8 };

static pthread_barrier_t start;

static void *invert(void *is_right)
{
    n_fe a, b;
    pthread_barrier_wait(&start);
    n_fe_set_u64(&a, 3);
    n_fe_inv(&b, &a);
    n_fe_mul3(&b, &b);
    n_fe_mul(&b, &b, &a);
    *(int *)is_right = n_fe_equal(&a, &b);
    return NULL;
}

int main(void)
{
    pthread_t threads[THREADS];
    int is_right[THREADS], right = 0;
    pthread_barrier_init(&start, NULL, THREADS);
    for (int i = 0; i < THREADS; i++) pthread_create(&threads[i], NULL, invert, &is_right[i]);
    for (int i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
    for (int i = 0; i < THREADS; i++) right += is_right[i];
    printf("%d right on the %s path\n", right, n_backend());
    return 0;
}
