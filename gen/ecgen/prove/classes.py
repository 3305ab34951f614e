"""What each class of proof shows, and what every proof takes on trust. The header and the manifest quote this."""

import re
from collections.abc import Collection
from dataclasses import dataclass


@dataclass(frozen=True)
class ProofClass:
    shows: str  # beyond EVERY_KERNEL
    of_function: str  # what the manifest says of a public function that is one symbol of this class
    is_whole: bool = True  # whether such a function counts as proved


EVERY_KERNEL = (
    "it reads nothing undefined, touches only its arguments, its frame and read-only constants, keeps the "
    "callee-saved and reserved registers, and has no branch or address that depends on a secret, under every "
    "permitted aliasing"
)
# A specification names its class by its `label`, or else gets one of the first four from its form.
CLASSES = {
    "arithmetic": ProofClass(
        "for all inputs within their bounds, the outputs are congruent to the formula and within theirs",
        "one arithmetic kernel, proved on the assembly paths",
    ),
    "selection": ProofClass(
        "the outputs are the selected words", "one selection kernel, proved on the assembly paths"
    ),
    "safety": ProofClass(
        "nothing more; only a library of ecgen 0.1.0 has such a kernel",
        "one kernel, whose values are only tested",
        is_whole=False,
    ),
    "routine": ProofClass(
        "loops and calls that, for all inputs within their bounds, give what the function's contract says",
        "one routine, proved whole on the assembly paths",
    ),
    "loop": ProofClass(
        "RFC 7748's loop, decoding and encoding, around the curve's own formulas as they are written",
        "one routine, whose loop is proved on the assembly paths; its formulas are only checked",
        is_whole=False,
    ),
    "integer": ProofClass(
        "the outputs are exactly the range test, the odd parts or the digits of a scalar",
        "one kernel on exact integers, proved on the assembly paths",
    ),
    "untied": ProofClass(
        "as for a routine, but only if the curve's own formulas follow the group law, which the prover could not show",
        "one routine, proved on the assembly paths but for the curve's own formulas, which are only checked",
        is_whole=False,
    ),
}
UNPROVED_FUNCTION = "C code around proved kernels; only tested"

# Each theorem that a proof relies on, under a pattern for the operations whose proofs do.
_THEOREMS = {
    r"divsteps.*": "for inv and is_square, how many divsteps suffice (DIVSTEP_ENDTOEND_BITS_SIMPLE of HOL Light)",
    r".*_jacobi_signs": "for is_square, how the Jacobi symbol follows those steps (proved on paper in ecgen's manual)",
    r".*_sqrt": "for square roots, that a^((p+1)/4) or Atkin's formula finds a root wherever there is one",
    r"fe_shared_root_of_ratio": "for decompression, that one power finds a root of a quotient wherever there is one",
    r".*_shared_invert_all": "for many inverses at once, that the steps of Montgomery's trick give each of them",
    r"point_.*|ecdh|dh_public|fe_shared_multiply.*": (
        "for points, that the curve's law makes a group of the stated size, and that p and the order are prime"
    ),
    r"role_psi": "for the endomorphism, that a map of the curve into itself that keeps the identity is a homomorphism",
    r"dh|ladder": "for dh and ladder, that the algorithm of RFC 7748 multiplies a point",
}
ONLY_TESTED = (
    "all C code, and that it runs in constant time: dispatch, stack clearing, and every function without the mark",
    "the portable path",
    "the assembler, the linker, the unwind data, and on Windows the shim through which C enters a kernel",
    "the prover, and the reading of the prime, the curve and the scripts that it is given",
)


def theorems_for(operations: Collection[str]) -> list[str]:
    """The theorems that the proofs of these kernels and routines rely on."""
    return [
        theorem
        for pattern, theorem in _THEOREMS.items()
        if any(re.fullmatch(pattern, operation) for operation in operations)
    ]
