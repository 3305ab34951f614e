/* blst's Montgomery product behind ecgen's field API. The build defines MUL, SQR and N0 = -1/p mod 2^64. */

#define MONTGOMERY 1
#include "residues.h"

void MUL(uint64_t *r, const uint64_t *a, const uint64_t *b, const uint64_t *p, uint64_t n0);
void SQR(uint64_t *r, const uint64_t *a, const uint64_t *p, uint64_t n0);

#define peer_fe residue
#define peer_fe_from_bytes residue_from_bytes
#define peer_fe_to_bytes residue_to_bytes
#define peer_fe_mul(r, a, b) MUL((r)->limbs, (a)->limbs, (b)->limbs, prime, N0)
#define peer_fe_sqr(r, a) SQR((r)->limbs, (a)->limbs, prime, N0)
