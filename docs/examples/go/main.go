// X25519 through cgo. Needs, in this folder: ecgen --curve curve25519 && make -C out/curve25519
package main

// #cgo CFLAGS: -I${SRCDIR}/out/curve25519
// #cgo LDFLAGS: ${SRCDIR}/out/curve25519/libcurve25519.a
// #include "curve25519.h"
import "C"

import (
	"crypto/rand"
	"fmt"
	"log"
)

type key [C.CURVE25519_FE_BYTES]byte

func (k *key) pointer() *C.uint8_t { return (*C.uint8_t)(&k[0]) }

func makeKeys() (secret, public key) {
	if _, err := rand.Read(secret[:]); err != nil {
		log.Fatal(err)
	}
	C.curve25519_dh_public(public.pointer(), secret.pointer())
	return secret, public
}

func exchange(secret, peer key) (shared key) {
	if C.curve25519_dh(shared.pointer(), secret.pointer(), peer.pointer()) == 0 {
		log.Fatal("the peer sent a point of small order")
	}
	return shared
}

func main() {
	alice, alicePublic := makeKeys()
	bob, bobPublic := makeKeys()
	if exchange(alice, bobPublic) != exchange(bob, alicePublic) {
		log.Fatal("the keys differ")
	}
	fmt.Printf("agreed on the %s path\n", C.GoString(C.curve25519_backend()))
}
