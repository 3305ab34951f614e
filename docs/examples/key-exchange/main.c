/* X25519 between two parties. Needs: ecgen --curve curve25519 */

#include <stdio.h>
#include <string.h>

#include "curve25519.h"

enum { SIZE = CURVE25519_FE_BYTES };

struct party { uint8_t secret[SIZE], public_key[SIZE], shared[SIZE]; };

static int make_keys(struct party *party)
{
    FILE *random = fopen("/dev/urandom", "rb");
    if (!random) return 0;
    const int is_filled = fread(party->secret, SIZE, 1, random) == 1;
    fclose(random);
    if (is_filled) curve25519_dh_public(party->public_key, party->secret);
    return is_filled;
}

int main(void)
{
    struct party alice, bob;
    if (!make_keys(&alice) || !make_keys(&bob)) return 1;
    /* A result of 0 means that the peer sent a point of small order. */
    if (!curve25519_dh(alice.shared, alice.secret, bob.public_key)) return 1;
    if (!curve25519_dh(bob.shared, bob.secret, alice.public_key)) return 1;
    if (memcmp(alice.shared, bob.shared, SIZE) != 0) return 1;
    printf("agreed on the %s path\n", curve25519_backend());
    return 0;
}
