/* A generated curve library in curve_loop.c. The build defines its HEADER, and N(name) to add its prefix. */

#include HEADER

#if defined(WORK_DH) || defined(WORK_DH_PUBLIC) || defined(WORK_ECDH)

#include "byte_lane.h"

static int work(struct lane *lane)
{
#if defined(WORK_DH)
    return N(dh)(lane->out, lane->in.k, lane->in.point);
#elif defined(WORK_ECDH)
    return N(ecdh)(lane->out, lane->in.k, lane->in.point);
#else
    N(dh_public)(lane->out, lane->in.k);
    return 1;
#endif
}

#else

struct lane {
    struct input in;
    N(point) point;
    uint8_t out[POINT_BYTES];
};

/* Decoding validates the point, which the peers' functions do not. */
static int load(struct lane *lane, const struct input *input)
{
    lane->in = *input;
    return N(point_from_bytes)(&lane->point, input->point);
}

static int work(struct lane *lane)
{
    N(point) product;
#if defined(WORK_POINT_MUL)
    const int in_range = N(point_mul)(&product, lane->in.k, &lane->point);
#elif defined(WORK_POINT_MUL_VARTIME)
    const int in_range = N(point_mul_vartime)(&product, lane->in.k, &lane->point);
#else
    const int in_range = N(point_mul_double_vartime)(&product, lane->in.base_k, lane->in.k, &lane->point);
#endif
    return in_range & N(point_to_bytes)(lane->out, &product);
}

static void store(uint8_t *point, const struct lane *lane)
{
    memcpy(point, lane->out, POINT_BYTES);
}

#endif
