"""Proves one kernel: runs it, checks the claims in its comments, and compares its outputs with its specification."""

from ecgen.prove.core.kernel import KernelProof, Setting
from ecgen.prove.core.listing import AssemblyFunction, NotProved, at_line
from ecgen.prove.core.residues import Residues
from ecgen.prove.core.specification import Specification


def prove_kernel(function: AssemblyFunction, specification: Specification, setting: Setting) -> None:
    is_plain = not any(argument.layout for argument in specification.arguments)
    if specification.follows or specification.has_counts or not (is_plain or specification.check):
        raise NotProved("its specification is not that of a kernel")
    if any(
        argument.length or (argument.role != "input" and not argument.words)
        for argument in specification.arguments
    ):
        raise NotProved("only a routine takes bytes or returns a value")
    proof = KernelProof(function, specification.arguments, specification.prime, setting)
    with at_line(proof.last_line):
        stored = proof.stored()
        if specification.words and stored != specification.words(proof.words, proof.given):
            raise NotProved("the outputs are not shown to be the selected words")
        if specification.check:
            specification.check(proof)
            proof.check_claims()  # `check` may skip this, which also checks the bounds at each call
            return
        proof.check_claims()
        if specification.values:
            proof.check_bounds()
            residues = Residues(specification.prime)
            inputs = [residues.variable(index) for index in range(len(proof.given))]
            known = proof.residues(residues, inputs)
            for name, wanted in zip(proof.outputs, specification.values(residues, inputs), strict=True):
                if known.get(name) != wanted:
                    raise NotProved(f"the output {name} is not shown to be congruent to its formula")
