"""Builds the two sides of a row of `ecgen compare`, ecgen's loop and the other library's, each once and on demand."""

from dataclasses import replace
from functools import cache

from ecgen.errors import InputError, MissingToolError
from ecgen.field.primes import read_prime
from ecgen.library.options import Options
from ecgen.measure.candidates import function_candidates
from ecgen.measure.counting import WORD_PRODUCT, read_counters, with_counters
from ecgen.measure.harness import Candidate, Harness
from ecgen.measure.loops import Counts, Mode
from ecgen.measure.peers.builds import Build, peer_builds
from ecgen.measure.peers.curve_loops import check_against_integers, curve_candidate, generated_build
from ecgen.measure.peers.rows import CRYPTO_MB, OWN_INVERSION, OWN_LOOP, CurveWork, FieldWork, Work
from ecgen.measure.subject import FIELD_FUNCTIONS, Field, Subject, generated_subject
from ecgen.resources import resource_folder
from ecgen.targets.registry import BY_NAME
from ecgen.targets.x86.architecture import X86_64
from ecgen.toolchain.host import runs_here

_COUNTED_ITERATIONS = 8


class Sides:
    def __init__(self, harness: Harness) -> None:
        self.harness = harness
        self._library = cache(self._build_library)
        self._counting = cache(lambda subject: with_counters(harness, subject, [WORD_PRODUCT]))
        self._adapter = cache(_adapter_subject)
        self._field_loops = cache(self._build_field_loops)
        self.ours = cache(self._ours)
        self.theirs = cache(self._theirs)

    def _ours(self, work: Work) -> Candidate:
        """ecgen's loop for this work. Raises `InputError` where ecgen cannot generate the library."""
        candidate = self._loop(self._subject(work), work)
        if isinstance(work, CurveWork):
            check_against_integers(self.harness, work, candidate)
        return candidate

    def _theirs(self, peer: str, work: Work) -> dict[str, Candidate]:
        """A loop for each build of the peer. Raises `MissingToolError` where the peer is not to be had."""
        if peer == OWN_INVERSION:
            return {"the same library": self.ours(work)}
        if peer == OWN_LOOP:
            assert isinstance(work, FieldWork)
            singles = self._field_loops(self._subject(work), work.function, work.elements, as_calls=True)
            return {"the same library": singles[work.mode]}
        loops = {}
        for build in peer_builds(self.harness, peer, work):
            label = f"{peer} ({build.label})"
            if isinstance(work, FieldWork) and work.defines is not None:
                loops[build.label] = self._loop(_in_place_of(self._subject(work), build, label), work)
            elif isinstance(work, FieldWork):
                loops[build.label] = self._loop(self._adapter(build, label, work.prime), work)
            else:
                self.harness.report(f"Building the loop for {label}")
                loops[build.label] = curve_candidate(self.harness, work, build, f"{label} on {work.curve}")
                if peer == CRYPTO_MB and not runs_here(BY_NAME["ifma"]):
                    raise MissingToolError(
                        f"{peer} was built, but it needs AVX-512 IFMA, which this CPU lacks"
                    )
                check_against_integers(self.harness, work, loops[build.label])
        return loops

    def products(self, work: Work) -> float | None:
        """How many word products ecgen's kernels execute. Portable C and vector code have no such count."""
        if self.ours(work).path not in (target.name for target in X86_64.targets):
            return None
        loop = self._loop(self._counting(self._subject(work)), work)
        return read_counters(self.harness, loop, 1, _COUNTED_ITERATIONS)[0] / loop.operations or None

    def _subject(self, work: Work) -> Subject:
        if isinstance(work, FieldWork) and work.defines is not None:
            script = resource_folder("docs/examples/scripts") / f"{work.function}.mpl"
            options = Options(prime=work.prime, ext=2, formulas=(str(script),), defines=work.defines)
            return self._library(options, work.path)
        if isinstance(work, FieldWork):
            return self._library(Options(prime=work.prime, layout=work.layout), work.path)
        subject = self._library(Options(curve=work.curve), work.path)
        if work.function not in subject.functions:
            raise InputError(f"{work.curve} has no function {work.function}")
        return subject

    def _build_library(self, options: Options, path: str | None) -> Subject:
        self.harness.report(f"Generating {options.curve or options.prime}")
        return generated_subject(self.harness, options, path)

    def _loop(self, subject: Subject, work: Work) -> Candidate:
        if isinstance(work, FieldWork):
            return self._field_loops(subject, work.function, work.elements)[work.mode]
        label = f"{subject.label} {work.function}"
        candidate = curve_candidate(self.harness, work, generated_build(subject, work), label)
        return replace(candidate, path=subject.path_of(work.function))

    def _build_field_loops(
        self, subject: Subject, function: str, elements: int | None, as_calls: bool = False
    ) -> dict[Mode, Candidate]:
        """The function's loop for each mode. A batch's figures are for each element."""
        loops = function_candidates(self.harness, subject, [function], as_calls, Counts(elements))[function]
        return {mode: replace(loop, operations=elements or 1) for mode, loop in loops.items()}


def _in_place_of(ours: Subject, build: Build, label: str) -> Subject:
    """A peer's code in place of one of our scripts. It keeps `Subject.scripts`, so both sides' results are compared."""
    return replace(
        ours,
        label=label,
        prefix=build.prefix,
        header=build.adapter,
        link_arguments=build.link_arguments,
        toolchain=build.toolchain,
        directory=None,
    )


def _adapter_subject(build: Build, label: str, prime_text: str) -> Subject:
    prime = read_prime(prime_text)
    fields = {"fe": Field(prime, -(-prime.bit_length() // 8))}
    return Subject(
        label, build.prefix, build.adapter, FIELD_FUNCTIONS, fields, build.link_arguments, build.toolchain
    )
