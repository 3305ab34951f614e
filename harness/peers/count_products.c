/* Reports a loop's iterations and the word products that they executed, as two 64-bit numbers.
 * The build defines LOOP, a candidate whose kernels were assembled with a counter before each product. */

#include "candidate.h"

extern const struct candidate LOOP;
extern uint64_t executed_products;

static uint64_t counts[2];

static void prepare(void)
{
    LOOP.prepare();
}

static void run(uint64_t iterations)
{
    const uint64_t before = *(volatile uint64_t *)&executed_products;
    LOOP.run(iterations);
    counts[0] = iterations;
    counts[1] = *(volatile uint64_t *)&executed_products - before;
}

static void report(void)
{
    report_bytes(counts, sizeof counts);
}

const struct candidate count_products = {prepare, run, report};
