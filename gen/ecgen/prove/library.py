"""Proves both assembly files of a library against its manifest."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from ecgen.errors import CheckError
from ecgen.prove.kernel import Setting, Summary, prove_exported, prove_shared
from ecgen.prove.listing import Listing, NotProved
from ecgen.prove.memory import Argument
from ecgen.prove.processor import ARGUMENT_REGISTERS
from ecgen.prove.reader import read_gas, read_nasm
from ecgen.prove.specification import Field, Specification, of_field_operation, of_formula, of_word_operation

Manifest = Mapping[str, Any]


class ProofError(CheckError):
    def __init__(self, file: str, line: int, function: str, reason: str) -> None:
        subject = f"{function} is not proved" if function else "not proved"
        super().__init__(f"{file}:{line}: {subject}: {reason}")
        self.file, self.line, self.function, self.reason = file, line, function, reason


@dataclass(frozen=True)
class Source:
    name: str
    text: str


def prove_library(
    manifest: Manifest, nasm: Source, gas: Source, report: Callable[[str], None] = lambda _message: None
) -> dict[str, str]:
    """Returns each kernel's class. Where the files hold the same instructions, one proof serves both."""
    first = FileProof(manifest, nasm, read_nasm)
    classes = {}
    for name in first.listing.routines:
        report(f"Proving {name}")
        classes[name] = first.prove(name)
    second = FileProof(manifest, gas, read_gas)
    alike = first.listing.data == second.listing.data and all(
        first.listing.routines[name] == routine
        for name, routine in second.listing.routines.items()
        if name not in second.listing.exported
    )
    for name, routine in second.listing.routines.items():
        if not alike or routine != first.listing.routines[name]:
            second.prove(name)
    return classes


class FileProof:
    def __init__(self, manifest: Manifest, source: Source, read: Callable[[str], Listing]) -> None:
        self.manifest, self.file = manifest, source.name
        self.summaries: dict[str, Summary] = {}
        self.started: set[str] = set()
        try:
            self.listing = read(source.text)
        except NotProved as failure:
            raise ProofError(self.file, failure.line, "", failure.reason) from None
        kernels = manifest["kernels"]
        for name in sorted(kernels.keys() ^ self.listing.routines.keys()):
            routine = self.listing.routines.get(name)
            reason = "the manifest does not list it" if routine else "the file does not define it"
            raise ProofError(self.file, routine.line if routine else 1, name, reason)
        for name, routine in self.listing.routines.items():
            if ("contract" in kernels[name]) == (name in self.listing.exported):
                raise ProofError(
                    self.file, routine.line, name, "shared kernels, and no others, must be local"
                )

    def prove(self, name: str) -> str:
        routine = self.listing.routines[name]
        try:
            if name not in self.listing.exported:
                self.summary(name)
                return "arithmetic"
            path, specification = self.specification(name)
            prove_exported(routine, specification, self.setting(allows_adx=path == "adx"))
        except NotProved as failure:
            raise ProofError(self.file, failure.line or routine.line, name, failure.reason) from None
        return specification.kind

    def setting(self, allows_adx: bool) -> Setting:
        abi = self.manifest["abi"]
        return Setting(
            self.listing.data, self.summary, abi["reserved"], abi["keep_frame_pointer"], allows_adx
        )

    def field(self, name: str) -> Field:
        plan = self.manifest["plan"][name]
        numbers = (int(plan[key], 0) for key in ("prime", "radix", "bound"))
        prime, radix, bound = numbers
        return Field(prime, plan["limbs"], radix, bound, plan["degree"], plan.get("product") == "karatsuba")

    def specification(self, name: str) -> tuple[str, Specification]:
        """The symbol alone says what a kernel must do, as it does to the C code that calls it."""
        prefix = self.manifest["name"]
        match = re.fullmatch(rf"{re.escape(prefix)}_(adx|x64)_(\w+)", name)
        if not match:
            raise NotProved("its name gives no path")
        path, operation = match.groups()
        formula = self.manifest["formulas"].get(operation)
        if formula:
            return path, of_formula(self.field(formula["field"]), formula)
        field, _, rest = operation.partition("_")
        if field in self.manifest["plan"]:
            return path, of_field_operation(self.field(field), rest)
        specification = of_word_operation(operation)
        if specification is None:
            raise NotProved(f"there is no specification of `{operation}`")
        return path, specification

    def summary(self, name: str) -> Summary:
        """A shared kernel's contract is a hint: it is proved here, and each call is held to it."""
        if name in self.summaries:
            return self.summaries[name]
        if name not in self.listing.routines or name in self.listing.exported or name in self.started:
            raise NotProved(f"{name} is not a shared kernel that may be called here")
        self.started.add(name)
        kernel = self.manifest["kernels"][name]
        contract = kernel["contract"]
        arguments = [
            Argument(text.split()[1], "input" if index else "output", int(text.split()[2]), int(bound, 0))
            for index, (text, bound) in enumerate(zip(kernel["arguments"], contract["bounds"], strict=True))
        ]
        if len(arguments) > len(ARGUMENT_REGISTERS) or not all(argument.words for argument in arguments):
            raise NotProved(f"the arguments of {name} are not all pointers in registers")
        routine, prime = self.listing.routines[name], self.field(contract["field"]).prime
        try:
            self.summaries[name] = prove_shared(routine, arguments, prime, self.setting(allows_adx=True))
        except NotProved as failure:
            raise ProofError(self.file, failure.line, name, failure.reason) from None
        return self.summaries[name]
