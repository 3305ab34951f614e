// Copied into the package of p256, like curve25519.go beside it.
package p256

const count = 8 + 7 // a whole group, and a short one

var (
	k          [count]Scalar
	secrets    [count][32]byte
	points     [count]Point
	xy, shared [count][64]byte
	ok         [count]bool
	IsScalar   bool
	Results    [7][32]byte
)

func record(index int, list *[count][64]byte) {
	for i := range list {
		for j, x := range list[i] {
			Results[index][(i+j)%32] ^= x
		}
		if ok[i] {
			Results[index+1][i] = 1
		}
	}
}

//go:noinline
func Work() {
	level, mxcsrMatters = findLevel(), true
	if IsScalar {
		level = 0
	}
	Results[0][0] = level
	for i := range k {
		k[i].limb[0], secrets[i][i] = uint64(i*i), 7 // the first point is the identity
	}
	PointBatchScalarBaseMult(points[:], k[:])
	PointBatchBytes(xy[:], ok[:], points[:])
	record(1, &xy)
	xy[11][0] ^= 1
	if !BatchECDH(shared[:], ok[:], secrets[:], xy[:]) {
		record(3, &shared)
	}
	// Single calls run in packed lanes: the comb, and then the windows.
	for i := range k {
		points[i].ScalarBaseMult(&k[i])
		points[i].ScalarMult(&k[count-1-i], &points[i])
	}
	PointBatchBytes(xy[:], ok[:], points[:])
	record(5, &xy)
}
