"""Runs packed kernels over F_p on limbs at the ends of their ranges, where random elements never are."""

import ctypes
import operator
import struct
from fractions import Fraction

from support import bare_metal
from support.lanes import assemble, load
from support.libraries import VECTOR_PATHS, edge_value
from support.proofs import nasm_file

_OPERATIONS = {"add": operator.add, "sub": operator.sub, "mul": operator.mul, "neg": operator.neg}
_GUARD = [0x5A5A5A5A] * 8


def _evaluate(formula, inputs, p):
    """A formula of the manifest, on integers."""
    values = list(inputs)
    for kind, *args in map(str.split, formula["operations"]):
        if kind == "const":
            values.append(Fraction(args[0]).numerator * pow(Fraction(args[0]).denominator, -1, p) % p)
        elif kind == "select":
            values.append(values[int(args[2 if values[int(args[0])] else 1])])
        else:
            values.append(_OPERATIONS[kind](*(values[int(arg)] for arg in args)) % p)
    return [values[position] for position in formula["results"]]


class _Elements:
    """An array of ordinary elements. If it `is_halved`, each is the sum of two."""

    registers = 0

    def __init__(self, field, count, bound, is_halved=False):
        self.p, self.radix, self.limbs = int(field["prime"], 0), int(field["radix"], 0), field["limbs"]
        self.count, self.bound, self.parts = count, bound, count * (2 if is_halved else 1)
        self.size = self.parts * self.limbs

    def some(self, rng):
        """Elements, and words that hold them."""
        stored = [edge_value(rng, self.bound, self.p) for _ in range(self.count)]
        words = [x >> 64 * k & 2**64 - 1 for x in stored for k in range(self.limbs)]
        return [x * pow(self.radix, -1, self.p) % self.p for x in stored], words

    def holds(self, words, elements):
        stored = [
            sum(words[i * self.limbs + k] << 64 * k for k in range(self.limbs)) for i in range(self.parts)
        ]
        sums = [sum(stored[i :: self.count]) % self.p for i in range(self.count)]
        return max(stored) <= self.bound and sums == [x * self.radix % self.p for x in elements]


class _Record:
    def __init__(self, p, loop, name):
        self.p, self.json, self.form, self.lanes = p, loop["records"][name], loop["form"], loop["lanes"]
        self.count = len(self.json["hold"]["inputs"])
        self.size = self.count * self.json["part_words"]
        step, bundle = 2 if self.form.get("is_paired") else 1, self.vectors * self.lanes
        slots = range(step * len(self.json["slots"]))[::step]
        self.starts = [lane // self.lanes * bundle + lane % self.lanes for lane in slots]
        self.used = -(-slots.stop // self.lanes) * bundle
        self.registers = self.used // self.lanes if self.json.get("in_registers") else 0

    def residues(self, elements):
        held = _evaluate(self.json["hold"], elements, self.p)
        return held, [sum(c * held[k] for k, c in slot) % self.p for slot in self.json["slots"]]


class _Digits(_Record):
    """There is rubbish above each digit."""

    def __init__(self, p, loop, name):
        self.vectors = loop["form"]["digits"]
        super().__init__(p, loop, name)
        self.unit, self.limit = int(self.form["unit"], 0), int(self.form["limit"], 0)

    def some(self, rng):
        p, full = self.p, (1 << self.limit.bit_length() - 1) - 1
        numbers = (rng.choice([0, full, self.limit - 1, p - 1, rng.randrange(p)]) for _ in range(self.count))
        elements = [number * pow(self.unit, -1, p) % p for number in numbers]
        words = [rng.getrandbits(64) for _ in range(self.size)]
        for start, residue in zip(self.starts, self.residues(elements)[1], strict=True):
            least = residue * self.unit % p
            number = least + rng.choice([0, 1, 1]) * ((self.limit - 1 - least) // p) * p
            for k in range(self.vectors):
                rubbish = rng.getrandbits(12) << 52 if k < self.vectors - 1 else 0
                words[start + self.lanes * k] = (number >> 52 * k) % 2**52 | rubbish
        return elements, words

    def holds(self, words, elements):
        for start, residue in zip(self.starts, self.residues(elements)[1], strict=True):
            *lower, top = words[start :: self.lanes][: self.vectors]
            number = sum(digit % 2**52 << 52 * k for k, digit in enumerate(lower)) + (top << 52 * len(lower))
            if number >= self.limit or number % self.p != residue * self.unit % self.p:
                return False
        return True


class _ShortLimbs(_Record):
    def __init__(self, p, loop, name):
        ranges = [[int(end, 0) for end in ends] for ends in loop["records"][name]["ranges"]]
        self.is_packed, self.width = loop["form"].get("is_packed"), loop["form"]["width"]
        self.vectors = -(-len(ranges) // 2) if self.is_packed else len(ranges)
        super().__init__(p, loop, name)
        self.ranges = ranges * (2 if self.form.get("is_paired") else 1)

    def cells(self, words):
        """As 32-bit numbers with a sign, if the limbs are."""
        return (ctypes.c_int32 * (2 * len(words))).from_buffer(words) if self.is_packed else words

    def places(self, start):
        if self.is_packed:
            return [2 * (start + self.lanes * (k // 2)) + k % 2 for k in range(len(self.ranges))]
        return [start + self.lanes * (k % self.vectors) + k // self.vectors for k in range(len(self.ranges))]

    def value(self, limbs):
        return sum(limb << self.width * k for k, limb in enumerate(limbs)) % self.p

    def digits(self, value):
        return [(value % self.p >> self.width * k) % 2**self.width for k in range(len(self.ranges))]

    def rows(self, held):
        """The words of each row of each table, with the row's value."""
        count, stride, start = len(self.ranges), self.form["table"]["stride"], self.used
        for part in self.json.get("tables", ()):
            for row in range(count):
                places = [start + self.lanes * (k % stride) + k // stride for k in range(self.lanes * stride)]
                yield places, (held[part] << self.width * row) % self.p
                start += self.lanes * stride

    def some(self, rng):
        """Where a slot holds an element itself, its limbs are at their very ends. Others come within a digit."""
        ways = [min, max, max, rng.choice, lambda ends: rng.randint(*ends), lambda _: 0]
        extremes = [[*map(rng.choice(ways), self.ranges)] for _ in range(max(self.count, len(self.starts)))]
        elements = [*map(self.value, extremes[: self.count])]
        (held, residues), words = (
            self.residues(elements),
            _words(rng.getrandbits(64) for _ in range(self.size)),
        )
        room = self.digits(self.p - 1)[-1]
        for start, limbs, residue in zip(self.starts, extremes, residues, strict=False):
            if self.value(limbs) != residue:
                tops = [2**self.width - 1] * (len(limbs) - 1) + [room]
                limbs = [
                    min(x, high - top) for x, (_, high), top in zip(limbs, self.ranges, tops, strict=True)
                ]
                limbs = [*map(operator.add, limbs, self.digits(residue - self.value(limbs)))]
            for place, limb in zip(self.places(start), limbs, strict=True):
                self.cells(words)[place] = limb
        for places, value in self.rows(held):
            for place, limb in zip(places, self.digits(value) + [0] * len(places), strict=False):
                words[place] = limb
        return elements, list(words)

    def holds(self, words, elements):
        (held, residues), cells = self.residues(elements), self.cells(_words(words))
        for start, residue in zip(self.starts, residues, strict=True):
            limbs = [cells[place] for place in self.places(start)]
            fits = all(low <= x <= high for x, (low, high) in zip(limbs, self.ranges, strict=True))
            if not fits or self.value(limbs) != residue:
                return False
        limits = [int(limit, 0) for limit in self.form["table"]["limits"]]
        return all(
            self.value(row := [words[place] for place in places]) == value
            and all(map(operator.le, row, limits + [0] * len(row)))
            for places, value in self.rows(held)
        )


def _words(values):
    values = list(values)
    return (ctypes.c_uint64 * len(values))(*values)


class _Trial:
    """One call of a step. `arguments` has the words of each operand, and then the integers."""

    def __init__(self, kernels, step, rng):
        loop, field = kernels.loop(step), kernels.manifest["plan"]["fe"]
        p, name = int(field["prime"], 0), step.partition("_")[2].removesuffix("_halves")
        shape, formula = loop["steps"][name], kernels.manifest["formulas"].get(kernels.operation(step))

        def holder(operand, bound, is_halved=False):
            if isinstance(operand, int):
                return _Elements(field, operand, int(bound, 0), is_halved)
            return (_Digits if loop["form"]["kind"] == "digits" else _ShortLimbs)(p, loop, operand)

        self.result = holder(shape["result"], field["bound"], step.endswith("_halves"))
        self.operands = [holder(operand, loop["input_bound"]) for operand in shape.get("operands", ())]
        if name == "scan":
            entries = [self.result.some(rng) for _ in range(shape["entries"])]
            index = rng.randrange(len(entries))
            self.arguments, self.expected = (
                [[x for _, words in entries for x in words], index],
                entries[index][0],
            )
            return
        chosen, bits = (
            [operand.some(rng) for operand in self.operands],
            [rng.randrange(2) for _ in range(shape.get("flags", 0))],
        )
        self.arguments, given = (
            [*(words for _, words in chosen), *bits],
            [x for own, _ in chosen for x in own],
        )
        self.expected = given
        if formula and "state" in formula:
            results = _evaluate(
                formula, given + [given[pair[bits[0]]] for pair in formula["state"]["picks"]], p
            )
            self.expected = (given[: -len(results)] + results)[-self.result.count :]
        elif formula:
            self.expected = _evaluate(formula, given + bits, p)
        elif name == "negate" and bits[0]:
            x, y, z, *t = given
            self.expected = [y, x, z, -t[0] % p] if t else [x, -y % p, z]

    def is_right(self, words):
        size = self.result.size
        return list(words[size:]) == _GUARD and self.result.holds(words[:size], self.expected)


def _wrapper(trial, kernel):
    """It takes a record that lies in registers from its pointer, and puts the result's there."""
    lines = []
    for operand, pointer in zip(trial.operands, ("rsi", "rdx"), strict=False):
        lines += [_move(operand, k, pointer, "{0}, {1}") for k in range(operand.registers)]
    lines += ["push rdi", f"call {kernel}", "pop rdi"]
    lines += [_move(trial.result, k, "rdi", "{1}, {0}") for k in range(trial.result.registers)]
    return "\n".join([*lines, "vzeroupper", "ret"])


def _move(record, k, pointer, order):
    register = f"{'z' if record.lanes == 8 else 'y'}mm{31 - k}"
    return "vmovdqu64 " + order.format(register, f"[{pointer}+{8 * record.lanes * k}]")


def _natively(text, jobs):
    library = load(text)
    for name, trial in jobs:
        result = _words([0] * trial.result.size + _GUARD)
        library[name](
            result, *(_words(x) if isinstance(x, list) else ctypes.c_uint64(x) for x in trial.arguments)
        )
        yield list(result)


def _under_bochs(text, jobs):
    kernels = assemble(text)
    for batch in _fitting_an_image(jobs):
        yield from _in_one_boot(kernels, batch)


def _fitting_an_image(jobs):
    """Cuts them into runs whose arguments take about half of the image that Bochs loads."""
    batch, size = [], 0
    for job in jobs:
        batch.append(job)
        size += sum(8 * len(x) for x in job[1].arguments if isinstance(x, list))
        if size > bare_metal.SIZE // 2:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _in_one_boot(kernels, jobs):
    trials, calls = (
        {trial: index for index, trial in enumerate(dict.fromkeys(trial for _, trial in jobs))},
        [],
    )
    source = [
        "typedef unsigned long word;",
        *(f"void {name}();" for name in dict.fromkeys(name for name, _ in jobs)),
    ]
    for trial, index in trials.items():
        lists = (x for x in enumerate(trial.arguments) if isinstance(x[1], list))
        source += [
            f"static const word x{index}_{k}[] = {{{','.join(map(hex, words))}}};" for k, words in lists
        ]
    for name, trial in jobs:
        given = (f"x{trials[trial]}_{k}" if isinstance(x, list) else x for k, x in enumerate(trial.arguments))
        calls.append(f"{{{name}, {trial.result.size}, {{{', '.join(f'(word){x}' for x in given)}}}}}")
    source.append(
        f"""static const struct {{ void (*kernel)(); word size, given[5]; }} calls[] = {{{",".join(calls)}}};
        static volatile word r[{max(trial.result.size for trial in trials) + len(_GUARD)}];
        void run(void) {{
            for (unsigned i = 0; i < {len(calls)}; i++) {{
                const word size = calls[i].size, *x = calls[i].given;
                for (word k = 0; k < size + {len(_GUARD)}; k++) r[k] = k < size ? 0 : {_GUARD[0]};
                calls[i].kernel(r, x[0], x[1], x[2], x[3], x[4]);
                report((const void *)r, 8 * (size + {len(_GUARD)}));
            }}
        }}"""
    )
    reports = bare_metal.boot(bare_metal.build("\n".join(source), kernels))
    return (struct.unpack(f"<{len(report) // 8}Q", report) for report in reports)


def wrong_bodies(kernels, bodies, rng, count):
    """Runs each pair of a step and a body on `count` trials. Returns the pairs that give a wrong result.

    They run under Bochs where the processor lacks the path.
    """
    trials = {step: [_Trial(kernels, step, rng) for _ in range(count)] for step in dict(bodies)}
    functions = {}
    for index, (step, body) in enumerate(bodies):
        functions |= {f"kernel{index}": body, f"run{index}": _wrapper(trials[step][0], f"kernel{index}")}
    jobs = [(f"run{index}", trial) for index, (step, _) in enumerate(bodies) for trial in trials[step]]
    run = _natively if kernels.path in VECTOR_PATHS else _under_bochs
    results = zip(jobs, run(nasm_file(functions, kernels.table), jobs), strict=True)
    wrong = {name for (name, trial), words in results if not trial.is_right(words)}
    return [pair for index, pair in enumerate(bodies) if f"run{index}" in wrong]
