/* Arithmetic modulo 2^BITS - OFFSET on GMP's mpn layer, behind ecgen's field API.
 *
 * The build defines BITS and OFFSET, with OFFSET below 2^64 and of at most BITS/2 bits. To be fair to GMP, the
 * sizes are constants, everything but GMP itself is inlined, reduction is incomplete, and rare carries branch. */

#include <gmp.h>
#include <stdint.h>
#include <string.h>

#define LIMBS ((BITS + 63) / 64)
#define BYTES ((BITS + 7) / 8)
#define SPARE_BITS (64 * LIMBS - BITS)
#define TOP_MASK (~(mp_limb_t)0 >> SPARE_BITS)
/* 2^(64 LIMBS) mod p */
#define WRAP ((unsigned __int128)OFFSET << SPARE_BITS)

typedef struct {
    mp_limb_t limbs[LIMBS];
} gmp_fe;

/* r = low + a*b, returning the carry. With one limb, a*b must fit it. */
static inline mp_limb_t add_product(mp_limb_t *r, const mp_limb_t *low, mp_limb_t a, mp_limb_t b)
{
    if (LIMBS == 1 || b >> 32 == 0) return mpn_add_1(r, low, LIMBS, a * b); /* callers keep a <= b */
    const unsigned __int128 product = (unsigned __int128)a * b;
    const mp_limb_t words[2] = {(mp_limb_t)product, (mp_limb_t)(product >> 64)};
    return mpn_add(r, low, LIMBS, words, 2);
}

/* Elements are any LIMBS limbs. */
static inline void fold_at_limb(mp_limb_t *r, mp_limb_t *wide)
{
    const mp_limb_t wrap = (mp_limb_t)WRAP, top = mpn_addmul_1(wide, wide + LIMBS, LIMBS, wrap);
    if (add_product(r, wide, top, wrap)) mpn_add_1(r, r, LIMBS, wrap);
}

/* Elements are below 2^BITS. Only for SPARE_BITS > 0. */
static inline void fold_at_bit(mp_limb_t *r, mp_limb_t *wide)
{
    mp_limb_t high[LIMBS + 1];
    mpn_rshift(high, wide + LIMBS - 1, LIMBS + 1, BITS % 64);
    wide[LIMBS - 1] &= TOP_MASK;
    const mp_limb_t carry = mpn_addmul_1(wide, high, LIMBS, OFFSET);
    const mp_limb_t top = carry << SPARE_BITS | wide[LIMBS - 1] >> BITS % 64;
    wide[LIMBS - 1] &= TOP_MASK;
    add_product(r, wide, top, OFFSET);
    if (r[LIMBS - 1] > TOP_MASK) {
        r[LIMBS - 1] &= TOP_MASK;
        mpn_add_1(r, r, LIMBS, OFFSET);
    }
}

static inline void fold(gmp_fe *r, mp_limb_t *wide)
{
    if (WRAP >> (LIMBS == 1 ? 32 : 64) == 0) fold_at_limb(r->limbs, wide);
    else fold_at_bit(r->limbs, wide);
}

static inline void gmp_fe_mul(gmp_fe *r, const gmp_fe *a, const gmp_fe *b)
{
    mp_limb_t wide[2 * LIMBS];
    mpn_mul_n(wide, a->limbs, b->limbs, LIMBS);
    fold(r, wide);
}

static inline void gmp_fe_sqr(gmp_fe *r, const gmp_fe *a)
{
    mp_limb_t wide[2 * LIMBS];
    mpn_sqr(wide, a->limbs, LIMBS);
    fold(r, wide);
}

/* The conversions are not timed. */
static inline gmp_fe reduced(const gmp_fe *a)
{
    mp_limb_t prime[LIMBS], quotient[1];
    gmp_fe r;
    memset(prime, 0xff, sizeof prime);
    prime[LIMBS - 1] = TOP_MASK;
    prime[0] -= OFFSET - 1;
    mpn_tdiv_qr(quotient, r.limbs, 0, a->limbs, LIMBS, prime, LIMBS);
    return r;
}

static inline int gmp_fe_from_bytes(gmp_fe *r, const uint8_t *in)
{
    gmp_fe given = {{0}};
    memcpy(given.limbs, in, BYTES);
    *r = reduced(&given);
    return mpn_cmp(r->limbs, given.limbs, LIMBS) == 0;
}

static inline void gmp_fe_to_bytes(uint8_t *out, const gmp_fe *a)
{
    const gmp_fe value = reduced(a);
    memcpy(out, value.limbs, BYTES);
}
