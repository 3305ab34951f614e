/* fiat-crypto's C for P-256 behind ecgen's field API. */

#define MONTGOMERY 1
#include "p256_64.h"
#include "residues.h"

#define peer_fe residue
#define peer_fe_from_bytes residue_from_bytes
#define peer_fe_to_bytes residue_to_bytes

/* One call for each product, as on ecgen's side. */
__attribute__((noinline, flatten)) static void peer_fe_mul(residue *r, const residue *a, const residue *b)
{
    fiat_p256_mul(r->limbs, a->limbs, b->limbs);
}
