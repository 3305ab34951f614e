/* Those of s2n-bignum's scalar multiplications that end in affine coordinates, in curve_loop.c.
 * The build defines SCALARMUL. */

#include "byte_lane.h"
#include "s2n-bignum.h"

#define WORDS(bytes) ((uint64_t *)(bytes))

static int work(struct lane *lane)
{
#if defined(WORK_DH_PUBLIC)
    SCALARMUL(WORDS(lane->out), WORDS(lane->in.k));
#elif defined(WORK_POINT_MUL_DOUBLE_VARTIME)
    SCALARMUL(WORDS(lane->out), WORDS(lane->in.k), WORDS(lane->in.point), WORDS(lane->in.base_k));
#else
    SCALARMUL(WORDS(lane->out), WORDS(lane->in.k), WORDS(lane->in.point));
#endif
    return 1;
}
