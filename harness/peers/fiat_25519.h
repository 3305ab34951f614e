/* fiat-crypto's C for 2^255-19, on five limbs of 51 bits, behind ecgen's field API. */

#define MONTGOMERY 0
#include "curve25519_64.h"
#include "residues.h"

typedef struct {
    fiat_25519_tight_field_element limbs;
} peer_fe;

/* One call for each product, as on ecgen's side. */
__attribute__((noinline, flatten)) static void peer_fe_mul(peer_fe *r, const peer_fe *a, const peer_fe *b)
{
    fiat_25519_carry_mul(r->limbs, a->limbs, b->limbs);
}

static inline int peer_fe_from_bytes(peer_fe *r, const uint8_t *in)
{
    residue value;
    const int canonical = residue_from_bytes(&value, in);
    fiat_25519_from_bytes(r->limbs, (const uint8_t *)value.limbs);
    return canonical;
}

#define peer_fe_to_bytes(out, a) fiat_25519_to_bytes(out, (a)->limbs)
