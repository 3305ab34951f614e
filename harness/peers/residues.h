/* Untimed conversions between bytes and a peer's saturated limbs.
 *
 * The build defines BYTES, and PRIME as a list of 64-bit words, lowest first. A peer that works in Montgomery
 * form defines MONTGOMERY as 1 before it includes this file; the others define it as 0. */

#include <stdint.h>
#include <string.h>

#define LIMBS ((BYTES + 7) / 8)

typedef struct {
    uint64_t limbs[LIMBS];
} residue;

static const uint64_t prime[LIMBS] = {PRIME};

/* r = 2r + bit mod p. Returns whether p was subtracted. */
static inline int shift_in(residue *r, uint64_t bit)
{
    residue less;
    uint64_t borrow = 0;
    for (int i = 0; i < LIMBS; i++) {
        const uint64_t word = r->limbs[i] << 1 | bit;
        const unsigned __int128 difference = (unsigned __int128)word - prime[i] - borrow;
        bit = r->limbs[i] >> 63;
        borrow = difference >> 127;
        r->limbs[i] = word;
        less.limbs[i] = (uint64_t)difference;
    }
    if (borrow > bit) return 0;
    *r = less;
    return 1;
}

/* r = r/2 mod p */
static inline void halve(residue *r)
{
    const uint64_t odd = -(r->limbs[0] & 1);
    uint64_t even[LIMBS + 1];
    unsigned __int128 sum = 0;
    for (int i = 0; i < LIMBS; i++) even[i] = (uint64_t)(sum = (sum >> 64) + r->limbs[i] + (prime[i] & odd));
    even[LIMBS] = (uint64_t)(sum >> 64);
    for (int i = 0; i < LIMBS; i++) r->limbs[i] = even[i] >> 1 | even[i + 1] << 63;
}

/* Returns whether in < p. */
static inline int residue_from_bytes(residue *r, const uint8_t *in)
{
    int wrapped = 0;
    memset(r, 0, sizeof *r);
    for (int i = 8 * BYTES - 1; i >= 0; i--) wrapped |= shift_in(r, in[i / 8] >> i % 8 & 1);
    for (int i = 0; i < 64 * LIMBS * MONTGOMERY; i++) shift_in(r, 0);
    return !wrapped;
}

/* For a < p. */
static inline void residue_to_bytes(uint8_t *out, const residue *a)
{
    residue value = *a;
    for (int i = 0; i < 64 * LIMBS * MONTGOMERY; i++) halve(&value);
    memcpy(out, value.limbs, BYTES);
}
