"""Makes mutants of a generated routine, asks the prover about each, and runs those that it accepts."""

import ctypes
import itertools
import re

from ecgen.prove.library import ProofError
from ecgen.prove.x86.nasm import read_nasm
from ecgen.toolchain.build import Toolchain, run_tool
from support.kernel_mutants import Mutant, call_through_trampoline, changed_instructions
from support.libraries import edge_value, scratch
from support.proofs import file_proof, nasm_file
from support.reference import Number

_MARGIN = b"\x5a" * 32


def x_only_multiple(k, u, a, p):
    """RFC 7748, section 5, on integers."""
    x2, z2, x3, z3, a24 = 1, 0, u, 1, (a - 2) * pow(4, -1, p) % p
    for bit in map(int, f"{k:b}"):
        if bit:
            x2, z2, x3, z3 = x3, z3, x2, z2
        aa, bb, da, cb = (x2 + z2) ** 2, (x2 - z2) ** 2, (x3 - z3) * (x2 + z2), (x3 + z3) * (x2 - z2)
        x2, z2 = aa * bb % p, (aa - bb) * (aa + a24 * (aa - bb)) % p
        x3, z3 = (da + cb) ** 2 % p, u * (da - cb) ** 2 % p
        if bit:
            x2, z2, x3, z3 = x3, z3, x2, z2
    return x2 * pow(z2, p - 2, p) % p


class RoutineSubject:
    """One routine of a library. Its callees stay as they are, and are proved once."""

    def __init__(self, directory, manifest, symbol, proof=None):
        self.manifest, self.symbol = manifest, symbol
        self.file = (directory / f"{manifest['name']}_x86_64.asm").read_text()
        body = re.search(rf"^{symbol}:\n(.*?)^\.end:", self.file, re.MULTILINE | re.DOTALL)[1]
        self.lines = [line for line in body.splitlines() if re.match(r"\t([a-z]|;@)|\.loop", line)]
        self.proof = proof or file_proof(manifest, self.file)

    def body(self, mutant):
        return "\n".join(dict(mutant.changes).get(index, line) for index, line in enumerate(self.lines))

    def edited(self, pattern, replacement, occurrence=0):
        index = [i for i, line in enumerate(self.lines) if re.search(pattern, line)][occurrence]
        return Mutant("edit", ((index, re.sub(pattern, replacement, self.lines[index])),))

    def objection(self, mutant):
        proof = self.proof
        proof.callees.pop(self.symbol, None)
        proof.started = {*proof.callees, *proof.summaries}
        try:
            with proof.blaming(self.symbol):
                listing = read_nasm(nasm_file({self.symbol: self.body(mutant)}))
            proof.listing.functions[self.symbol] = listing.functions[self.symbol]
            proof.prove(self.symbol)
        except ProofError as error:
            return error
        return None

    def mutants(self, rng):
        symbols = [name for name in self.manifest["kernels"] if "_x64_" in name]
        for index, following in itertools.pairwise(range(len(self.lines))):
            yield Mutant("order", ((index, self.lines[following]), (following, self.lines[index])))
        for index, line in enumerate(self.lines):
            changes = (
                [] if line.startswith(".loop") else list(changed_instructions(line.partition(";")[0], rng))
            )
            if callee := re.search(r"call (\w+)", line):
                others = rng.sample([name for name in symbols if name != callee[1]], 8)
                changes += [("callee", f"\tcall {name}") for name in others]
            if jump := re.search(r"(je|jne) ", line):
                changes.append(("mnemonic", line.replace(jump[1], {"je": "jne", "jne": "je"}[jump[1]])))
            if address := re.search(r"\[(\w+)\+?(\d*)\]", line):
                for change in (1, -1, 8 * self.manifest["plan"]["fe"]["limbs"]):
                    moved = f"[{address[1]}{int(address[2] or 0) + change:+}]"
                    changes.append(("offset", line.replace(address[0], moved)))
            yield from (Mutant(kind, ((index, changed),)) for kind, changed in changes)

    def assembled(self, mutants):
        folder = scratch()
        added = "".join(f"global m{i}:function\nm{i}:\n{self.body(each)}\n" for i, each in enumerate(mutants))
        (folder / "m.asm").write_text(f"{self.file}section .text\n{added}")
        run_tool(["nasm", "-f", "elf64", "-o", folder / "m.o", folder / "m.asm"])
        Toolchain().compile("-shared", "-nostdlib", "-o", folder / "m.so", folder / "m.o")
        library = ctypes.CDLL(str(folder / "m.so"))
        return [library[f"m{i}"] for i in range(len(mutants))]


class RoutineTrials:
    """Inputs of a routine, and the verdict of Python's integers on its output and its result."""

    @staticmethod
    def knows(manifest, operation):
        _, field, *rest = operation.split("_", 2)
        if rest == ["sqrt"]:  # where one power finds it
            return (
                manifest["plan"][field]["degree"] == 1 and int(manifest["plan"][field]["prime"], 0) % 8 != 1
            )
        known = ["from_bytes", "to_bytes", "sqr_n", "inv", "shared_root_power"]
        if field in manifest["plan"]:
            return rest[0] in known or (rest == ["is_square"] and manifest["plan"][field]["degree"] == 1)
        return field in ("dh", "ladder") and not rest

    def __init__(self, subject, rng, count):
        manifest = subject.manifest
        operation = subject.symbol.removeprefix(f"{manifest['name']}_").partition("_")[2]
        field, _, rest = operation.partition("_")
        field, self.operation = (field, rest) if rest else ("fe", operation)
        plan = manifest["plan"][field]
        self.prime, self.radix, self.bound = (int(plan[key], 0) for key in ("prime", "radix", "bound"))
        self.degree, self.stated = plan["degree"], manifest["routines"].get(operation)
        self.curve = manifest.get("curve")
        self.length, self.words = plan["bytes"] // self.degree, 8 * plan["limbs"]
        self.writes_bytes = self.operation in ("dh", "ladder", "to_bytes")
        self.trials = [self._trial(rng) for _ in range(count)]

    def _trial(self, rng):
        """The inputs, whether the output is one of them, the output's parts, and the result."""
        p = self.prime
        if self.operation in ("dh", "ladder", "from_bytes"):
            size, bound, count = self.length, 256**self.length - 1, 2 if self.stated else 1
        else:
            size, bound, count = self.words, self.bound, 1
        given = [
            [rng.choice([edge_value(rng, bound, p), rng.randint(0, bound)]) for _ in range(self.degree)]
            for _ in range(count)
        ]
        n = [rng.choice([0, 1, 2, 3, 4, 5, 70, 300])] * (self.operation == "sqr_n")
        inputs = [b"".join(part.to_bytes(size, "little") for part in each) for each in given]
        shared = rng.randrange(count) if "bytes" not in self.operation and rng.random() < 0.5 else None
        return inputs + n, shared, *self._expected(*given, *n)

    def _expected(self, first, second=None):
        p = self.prime
        if self.operation in ("dh", "ladder"):
            k, u = first[0], second[0] % 2 ** p.bit_length()
            if self.operation == "dh":
                low, top = self.curve["dh"]["clamp_low_bits"], self.curve["dh"]["clamp_top_bit"]
                k = (k % 2**top + 2**top) >> low << low
            x = x_only_multiple(k, u, int(self.curve["coefficients"]["A"][0], 0), p)
            return [x], int(x != 0) if self.operation == "dh" else None
        if self.operation == "from_bytes":
            return [part * self.radix % p for part in first], int(max(first) < p)
        a, result = Number(p, tuple(first)) / self.radix, None
        match self.operation:
            case "to_bytes":
                return list(a.parts), None
            case "sqr_n":
                for _ in range(second):
                    a = a * a
            case "inv":
                conjugate = a.conj() if self.degree == 2 else 1
                a = conjugate * Number(p, (pow((a * conjugate).parts[0], p - 2, p), 0)[: self.degree])
            case "is_square":
                return [], int(pow(a.parts[0], p // 2, p) != p - 1)
            case "shared_root_power":
                a = Number(p, (pow(a.parts[0], (p - 1) // ((p - 1) & (1 - p)) // 2, p),))
            case "sqrt":
                x = a.parts[0]
                root = pow(x, (p + 1) // 4 if p % 4 == 3 else (p + 3) // 8, p)
                roots = [each for each in (root, root * pow(2, p // 4, p) % p) if each * each % p == x]
                a, result = (
                    Number(p, (roots[0] * (-1) ** (roots[0] % 2) % p if roots else 0,)),
                    int(bool(roots)),
                )
        return list((a * self.radix).parts), result

    def first_fault(self, function):
        size = self.length if self.writes_bytes else self.words
        if self.operation == "is_square":
            return self._first_wrong_answer(function)
        function.restype = ctypes.c_uint64
        for inputs, shared, parts, result in self.trials:
            _, words = self._arguments(inputs, shared, size)
            if not call_through_trampoline(function, words):
                return "it breaks the ABI"
            objects, words = self._arguments(inputs, shared, size)
            returned = function(*map(ctypes.c_uint64, words))
            data = objects[0].raw[len(_MARGIN) : -len(_MARGIN)]
            after = [data, *(data if index == shared else each for index, each in enumerate(inputs))]
            if any(x.raw != _MARGIN + y + _MARGIN for x, y in zip(objects, after, strict=False)):
                return "it stores outside its output"
            stored = [int.from_bytes(data[i : i + size], "little") for i in range(0, len(data), size)]
            reduced = stored if self.writes_bytes else [part % self.prime for part in stored]
            if reduced != parts or max(stored) > self.bound or result not in (None, returned):
                return f"{inputs} gives {stored} and {returned}, not {parts} and {result}"
        return None

    def _first_wrong_answer(self, function):
        for (given,), _, _, result in self.trials:
            element = ctypes.create_string_buffer(given, len(given))
            if not call_through_trampoline(function, [ctypes.addressof(element)]):
                return "it breaks the ABI"
            if function(element) != result or element.raw != given:
                return f"{given} does not give {result}"
        return None

    def _arguments(self, inputs, shared, size):
        contents = [
            _MARGIN + each + _MARGIN
            for each in (bytes(size * self.degree), *inputs)
            if isinstance(each, bytes)
        ]
        objects = [ctypes.create_string_buffer(each, len(each)) for each in contents]
        if shared is not None:
            objects[0] = objects[1 + shared]
        addresses = [ctypes.addressof(each) + len(_MARGIN) for each in objects]
        return objects, addresses + [each for each in inputs if isinstance(each, int)]
