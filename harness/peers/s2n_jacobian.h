/* s2n-bignum's P-384 and P-521 in curve_loop.c. They end in Jacobian coordinates, so s2n-bignum's own field
 * functions take the result to affine ones. The build defines SCALARMUL, MUL, SQR, INV and, with MONTGOMERY, DEMONT. */

#include "residues.h"
#include "s2n-bignum.h"

struct lane {
    uint64_t k[LIMBS], xyz[3 * LIMBS], x[LIMBS], y[LIMBS];
};

static int load(struct lane *lane, const struct input *input)
{
    static const uint8_t one[BYTES] = {1};
    const uint8_t *const coordinates[3] = {input->point, input->point + BYTES, one};
    for (int i = 0; i < 3; i++) {
        residue value;
        if (!residue_from_bytes(&value, coordinates[i])) return 0;
        memcpy(lane->xyz + i * LIMBS, value.limbs, sizeof value.limbs);
    }
    memcpy(lane->k, input->k, SCALAR_BYTES);
    return 1;
}

static int work(struct lane *lane)
{
    uint64_t xyz[3 * LIMBS], inverse[LIMBS], square[LIMBS], cube[LIMBS];
    SCALARMUL(xyz, lane->k, lane->xyz);
    INV(inverse, xyz + 2 * LIMBS);
    SQR(square, inverse);
    MUL(cube, square, inverse);
    MUL(lane->x, xyz, square);
    MUL(lane->y, xyz + LIMBS, cube);
#if MONTGOMERY
    DEMONT(lane->x, lane->x);
    DEMONT(lane->y, lane->y);
#endif
    return 1;
}

static void store(uint8_t *point, const struct lane *lane)
{
    memcpy(point, lane->x, BYTES);
    memcpy(point + BYTES, lane->y, BYTES);
}
