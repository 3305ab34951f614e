/* 100 dependent multiplications. Each takes 3 cycles on Intel's big cores since Nehalem and on AMD Zen. */

#include "candidate.h"

static void multiply_in_chain(uint64_t iterations)
{
    uint64_t product = 3;
    while (iterations--) __asm__ volatile(".rept 100\nimul %0, %0\n.endr" : "+r"(product) : : "cc");
}

const struct candidate multiplication_chain = {NULL, multiply_in_chain, NULL};
