/* The point API on the integers mod 101 under addition. Random bytes are almost never valid in it. */

#include <stdint.h>

#define ORDER 101

typedef struct { uint64_t value; } toy_scalar, toy_point;

static int encode(uint8_t *out, uint64_t value, uint8_t tag) { out[0] = value; out[1] = tag; return 1; }
static int decode(toy_point *r, const uint8_t *in, uint8_t tag) { r->value = in[0]; return in[1] == tag; }

static int toy_scalar_from_bytes(toy_scalar *r, const uint8_t *in) { r->value = in[0] % ORDER; return 1; }
static void toy_scalar_to_bytes(uint8_t *out, const toy_scalar *a) { out[0] = a->value; }
static void toy_point_generator(toy_point *r) { r->value = 1; }
static int toy_point_to_bytes(uint8_t *xy, const toy_point *p) { return encode(xy, p->value, 4); }
static int toy_point_from_bytes(toy_point *r, const uint8_t *xy) { return decode(r, xy, 4); }
static int toy_point_compress(uint8_t *out, const toy_point *p) { return encode(out, p->value, 2); }
static int toy_point_decompress(toy_point *r, const uint8_t *in) { return decode(r, in, 2); }
static int toy_point_mul_base(toy_point *r, const uint8_t *k) { r->value = k[0]; return k[0] < ORDER; }

static int toy_point_mul_vartime(toy_point *r, const uint8_t *k, const toy_point *p)
{
    r->value = k[0] * p->value % ORDER;
    return k[0] < ORDER;
}

static int toy_ecdh(uint8_t *out_xy, const uint8_t *k, const uint8_t *xy)
{
    toy_point p;
    return toy_point_from_bytes(&p, xy) && toy_point_mul_vartime(&p, k, &p) && toy_point_to_bytes(out_xy, &p);
}
