"""Makes mutants of a library's functions for many instances, and runs any number of them in one program."""

import functools
import itertools
import re
import shutil

from support.batches import failures
from support.kernel_mutants import Mutant
from support.libraries import WORD, generated, scratch
from support.proofs import file_proof, nasm_file
from support.routine_mutants import RoutineSubject

ORIGINAL = Mutant("original", ())
_ALIKE = ("vpaddq vpsubq vpandq vpxorq", "vpmadd52luq vpmadd52huq", "vpsllq vpsrlq vpsraq")
_WRONG = "wrong_constants"
_CONSTANT = re.compile(r"\[rel (\w+)(?:\+(\d+))?\]")


class BatchSurvey:
    """`subjects_of` takes the manifest, and gives the calls that judge a mutant."""

    def __init__(self, subjects_of, operations=r"(batch\d+|group)_", **options):
        self.directory, self.manifest = generated(targets=("ifma", "x86-64"), **options)
        self.subjects, self.prefix = subjects_of(self.manifest), f"{self.manifest['name']}_ifma_"
        self.file_name = f"{self.manifest['name']}_x86_64.asm"
        self.text = (self.directory / self.file_name).read_text()
        self.proof = file_proof(self.manifest, self.text)
        self.wrong_constants = self.proof.listing.data[_WRONG] = []
        symbols = [name for name in self.manifest["kernels"] if re.search(f"_ifma_{operations}", name)]
        self.functions = {symbol: _Function(self, symbol) for symbol in symbols}

    def function(self, pattern):
        return next(f for symbol, f in self.functions.items() if re.search(f"_{pattern}$", symbol))

    def constant_in(self, line):
        table, offset = _CONSTANT.search(line).groups()
        return self.proof.listing.data[table][int(offset or 0) // 8 :][:8]

    def with_wrong_constant(self, line, change):
        """The instruction, reading a changed copy of its vector."""
        place = f"[rel {_WRONG}+{8 * len(self.wrong_constants)}]"
        self.wrong_constants += [word % WORD for word in change(self.constant_in(line))]
        return _CONSTANT.sub(place, line)

    def wrong(self, mutants):
        """The positions of those that give a wrong result. Each is a function and a `Mutant` of it."""
        text, added = self.text, ["section .text", "extern variant"]
        for symbol in dict.fromkeys(function.symbol for function, _ in mutants):
            text = text.replace(
                f"\n{symbol}:\n", f"\n{symbol}:\njmp choose_{symbol}\n..@as_it_was_{symbol}:\n"
            )
            added.append(f"choose_{symbol}:")
            for index, (function, _) in enumerate(mutants):
                if function.symbol == symbol:
                    added += [f"cmp qword [rel variant], {index}", f"je mutant{index}"]
            added.append(f"jmp ..@as_it_was_{symbol}")
        added += [
            f"mutant{index}:\n{function.body(mutant)}" for index, (function, mutant) in enumerate(mutants)
        ]
        added += [f"{_WRONG}:", *(f"dq {word}" for word in self.wrong_constants)]
        directory = shutil.copytree(self.directory, scratch() / "library")
        (directory / self.file_name).write_text("\n".join([text, *added, ""]))
        found = failures(directory, self.manifest, self.subjects, variants=len(mutants), suffix=".asm")
        return {call[-1] for call in found}


class _Function(RoutineSubject):
    """A kernel or a routine. All of a library's share one proof, which has the callees as they were generated."""

    def __init__(self, survey, symbol):
        super().__init__(survey.directory, survey.manifest, symbol, survey.proof)
        self.survey, self.is_routine = survey, self.manifest["kernels"][symbol].get("routine", False)

    def objection(self, mutant):
        functions = self.proof.listing.functions
        original, error = functions[self.symbol], super().objection(mutant)
        functions[self.symbol] = original
        self.proof.started.discard(self.symbol)
        return error

    def without_hints(self, mutant):
        """Drops each hint at which the proof stops, as no refusal may rest on one. Also gives the objection."""
        first_line = nasm_file({self.symbol: "?"}).split("\n").index("?") + 1
        while error := self.objection(mutant):
            index = error.line - first_line
            if ";@" not in "".join(self.body(mutant).split("\n")[index : index + 1]):
                break
            mutant = Mutant(mutant.kind, (*mutant.changes, (index, "")))
        return mutant, error

    def sample(self, rng, count):
        """Draws the kind of change first, so that rare kinds get their share."""
        by_kind = {}
        for mutant in self.mutants(rng):
            by_kind.setdefault(mutant.kind, []).append(mutant)
        for mutants in by_kind.values():
            rng.shuffle(mutants)
        rounds = itertools.zip_longest(*rng.sample(list(by_kind.values()), len(by_kind)))
        return [*itertools.islice(filter(None, itertools.chain(*rounds)), count)]

    def mutants(self, rng):
        if self.is_routine:
            yield from super().mutants(rng)
        code = [index for index, line in enumerate(self.lines[:-1]) if ";@" not in line]
        changes = self._in_routine if self.is_routine else self._in_kernel
        for index in rng.sample(code, min(len(code), 300)):
            instruction, mark, tags = self.lines[index].partition(";")
            for kind, changed in changes(instruction, rng):
                yield Mutant(kind, ((index, changed + mark + tags),))
        for index, following in () if self.is_routine else itertools.pairwise(code):
            yield Mutant("order", ((index, self.lines[following]), (following, self.lines[index])))

    def _in_routine(self, instruction, rng):
        """Besides the changes to any routine."""
        kernels = self.manifest["kernels"]
        if callee := re.search(r"call (\w+)", instruction):
            count = len(kernels[callee[1]]["arguments"])
            alike = [
                x for x in self.survey.functions if len(kernels[x]["arguments"]) == count and x != callee[1]
            ]
            yield from (
                ("callee for groups", f"call {name}") for name in rng.sample(alike, min(2, len(alike)))
            )
        yield from _moved(instruction, (64, -64, 128), "offset by vectors")

    @functools.cached_property
    def _registers(self):
        return sorted(set(re.findall(r"zmm\d+", "".join(self.lines))))

    def _in_kernel(self, instruction, rng):
        mnemonic = instruction.split()[0]
        yield "delete", ""
        for family in map(str.split, _ALIKE):
            others = [other for other in family if mnemonic in family and other != mnemonic]
            yield from (("mnemonic", instruction.replace(mnemonic, other)) for other in others)
        for match in re.finditer(r"zmm\d+|(?<=\[)r[a-z\d]+(?=[]+])", instruction):
            pool = self._registers if match[0].startswith("z") else ["rdi", "rsi", "rdx", "rcx", "rax"]
            if others := [name for name in pool if name != match[0]]:
                yield (
                    "register",
                    instruction[: match.start()] + rng.choice(others) + instruction[match.end() :],
                )
        yield from _moved(instruction, (8, -8, 64, -64), "offset")
        if (
            number := re.search(r"(?<=, )-?\w*\d(?= *$)", instruction)
            if "zmm" not in instruction.split()[-1]
            else None
        ):
            for change in (1, -1, rng.choice([2, 8, 12, -8, -12])):
                yield "immediate", instruction[: number.start()] + str(int(number[0], 0) + change)
        if _CONSTANT.search(instruction):
            lane, bit, step = rng.randrange(8), 1 << rng.randrange(64), rng.choice([1, -1])
            for change in (
                lambda words: [word ^ bit for word in words],
                lambda words: [word + step for word in words],
                lambda words: [word + step * (place == lane) for place, word in enumerate(words)],
            ):
                yield "constant", self.survey.with_wrong_constant(instruction, change)


def _moved(instruction, distances, kind):
    if address := re.search(r"\[([\w ]+)([-+]\d+)?\]", instruction):
        for distance in distances:
            yield kind, instruction.replace(address[0], f"[{address[1]}{int(address[2] or 0) + distance:+}]")
