/* OpenSSL in curve_loop.c, with its keys, points and contexts made beforehand. The build defines the curve's NID. */

#include <openssl/ec.h>
#include <openssl/evp.h>

#if defined(WORK_DH)

struct lane {
    EVP_PKEY_CTX *exchange;
    uint8_t out[POINT_BYTES];
};

static int load(struct lane *lane, const struct input *input)
{
    EVP_PKEY *secret = EVP_PKEY_new_raw_private_key(NID, NULL, input->k, SCALAR_BYTES);
    EVP_PKEY *point = EVP_PKEY_new_raw_public_key(NID, NULL, input->point, POINT_BYTES);
    return secret && point && (lane->exchange = EVP_PKEY_CTX_new(secret, NULL)) &&
           EVP_PKEY_derive_init(lane->exchange) > 0 && EVP_PKEY_derive_set_peer(lane->exchange, point) > 0;
}

static int work(struct lane *lane)
{
    size_t length = sizeof lane->out;
    return EVP_PKEY_derive(lane->exchange, lane->out, &length) > 0;
}

static void store(uint8_t *point, const struct lane *lane)
{
    memcpy(point, lane->out, POINT_BYTES);
}

#else

struct lane {
    BIGNUM *k, *x, *y;
    EC_POINT *point, *product;
};

static EC_GROUP *group;
static BN_CTX *scratch;

static int load(struct lane *lane, const struct input *input)
{
    if (!group && !((group = EC_GROUP_new_by_curve_name(NID)) && (scratch = BN_CTX_new()))) return 0;
    lane->k = BN_lebin2bn(input->k, SCALAR_BYTES, NULL);
    lane->x = BN_lebin2bn(input->point, BYTES, NULL);
    lane->y = BN_lebin2bn(input->point + BYTES, BYTES, NULL);
    lane->point = EC_POINT_new(group);
    lane->product = EC_POINT_new(group);
    return lane->k && lane->x && lane->y && lane->point && lane->product &&
           EC_POINT_set_affine_coordinates(group, lane->point, lane->x, lane->y, scratch);
}

static int work(struct lane *lane)
{
    return EC_POINT_mul(group, lane->product, NULL, lane->point, lane->k, scratch) &&
           EC_POINT_get_affine_coordinates(group, lane->product, lane->x, lane->y, scratch);
}

static void store(uint8_t *point, const struct lane *lane)
{
    BN_bn2lebinpad(lane->x, point, BYTES);
    BN_bn2lebinpad(lane->y, point + BYTES, BYTES);
}

#endif
