/* A field of s2n-bignum behind ecgen's field API. The build names the functions: MUL, SQR and, if any, INV. */

#include "residues.h"
#include "s2n-bignum.h"

#define peer_fe residue
#define peer_fe_from_bytes residue_from_bytes
#define peer_fe_to_bytes residue_to_bytes
#define peer_fe_mul(r, a, b) MUL((r)->limbs, (a)->limbs, (b)->limbs)
#define peer_fe_sqr(r, a) SQR((r)->limbs, (a)->limbs)
#define peer_fe_inv(r, a) INV((r)->limbs, (a)->limbs)
