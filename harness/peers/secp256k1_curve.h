/* libsecp256k1's key exchange in curve_loop.c. Like N_ecdh, it validates the point and gives x and y unhashed. */

#include <secp256k1.h>
#include <secp256k1_ecdh.h>

/* All are big-endian. */
struct lane {
    uint8_t k[BYTES], encoded[1 + POINT_BYTES], out[POINT_BYTES];
};

static secp256k1_context *context;

static void reverse_each(uint8_t *to, const uint8_t *from, int numbers)
{
    for (int i = 0; i < numbers * BYTES; i++) to[i] = from[i - i % BYTES + BYTES - 1 - i % BYTES];
}

static int load(struct lane *lane, const struct input *input)
{
    if (!context) context = secp256k1_context_create(SECP256K1_CONTEXT_VERIFY);
    reverse_each(lane->k, input->k, 1);
    lane->encoded[0] = SECP256K1_TAG_PUBKEY_UNCOMPRESSED;
    reverse_each(lane->encoded + 1, input->point, 2);
    return context != NULL;
}

static int copy_xy(unsigned char *out, const unsigned char *x, const unsigned char *y, void *unused)
{
    (void)unused;
    memcpy(out, x, BYTES);
    memcpy(out + BYTES, y, BYTES);
    return 1;
}

static int work(struct lane *lane)
{
    secp256k1_pubkey point;
    return secp256k1_ec_pubkey_parse(context, &point, lane->encoded, sizeof lane->encoded) &&
           secp256k1_ecdh(context, lane->out, &point, lane->k, copy_xy, NULL);
}

static void store(uint8_t *point, const struct lane *lane)
{
    reverse_each(point, lane->out, 2);
}
