"""The kernels that a curve runs in packed lanes, apart from its library: printed, proved, and run under Bochs."""

import functools
import operator
import re
import struct
from dataclasses import dataclass
from fractions import Fraction
from unittest import mock

from ecgen.formula.choices import Choices
from ecgen.library.compiled import compile_library
from ecgen.library.contents import make_library
from ecgen.library.core.lanes import describe_layouts
from ecgen.library.core.statements import describe_formula
from ecgen.library.options import Options
from ecgen.library.request import read_request
from ecgen.machine.processor import Abi
from ecgen.statements.part import to_json
from ecgen.targets.registry import BY_NAME
from ecgen.targets.x86.architecture import X86_64
from support import bare_metal
from support.lanes import assemble
from support.proofs import constants_of, file_proof, nasm_file

_OPERATIONS = {"add": operator.add, "sub": operator.sub, "mul": operator.mul, "neg": operator.neg}


@dataclass(frozen=True)
class Printed:
    manifest: dict
    bodies: dict  # by LOOP_STEP
    table: str

    def prove(self, step, body=None, table=None):
        symbol = f"t_ifma_packed_{step}"
        text = nasm_file({symbol: body or self.bodies[step]}, table or self.table, local=[symbol])
        return file_proof(self.manifest | {"kernels": {symbol: {"local": True}}}, text).prove(symbol)


def _plan(field):
    plan = field.plan
    numbers = {"prime": plan.prime, "radix": plan.montgomery_r, "bound": plan.bound}
    extension = {"product": "schoolbook", "i_squared": plan.i_squared} if field.degree == 2 else {}
    return (
        {key: hex(value) for key, value in numbers.items()}
        | {"limbs": plan.limbs, "degree": field.degree}
        | extension
    )


@functools.cache
def printed(curve, **options):
    """Whether or not they would be faster."""
    request = read_request(Options(curve=str(curve), targets=("ifma",), allow=("weak-curve",), **options))
    with mock.patch("ecgen.library.core.packed._WORTHWHILE", 100):
        library = make_library(request)
    return printed_from(library.kernels, library.fields)


def printed_from(kernels, fields):
    target = BY_NAME["ifma"]
    definitions = [x for name, x in kernels.operations.items() if name.startswith("packed_")]
    compiled = compile_library("t", definitions, Choices(), Abi(), [target.scalar], [target])
    assembly = X86_64.printer(compiled.listing(X86_64))
    manifest = {
        "name": "t",
        "abi": {"reserved": [], "keep_frame_pointer": False},
        "plan": {name: _plan(field) for name, field in fields.items()},
        "formulas": {x.name: to_json(describe_formula(x.script)) for x in definitions if x.script},
        "lanes": describe_layouts(definitions, [target]),
    }
    bodies = {
        entry.function.name.removeprefix("t_ifma_packed_"): assembly.nasm.body(entry.function)
        for entry in assembly.entries
    }
    return Printed(manifest, bodies, constants_of(assembly))


def _evaluate(formula, inputs, p):
    """A formula of the manifest, on integers."""
    values = list(inputs)
    for kind, *args in map(str.split, formula["operations"]):
        if kind == "const":
            values.append(Fraction(args[0]).numerator * pow(Fraction(args[0]).denominator, -1, p) % p)
        else:
            values.append(_OPERATIONS[kind](*(values[int(arg)] for arg in args)) % p)
    return [values[position] for position in formula["results"]]


class Trial:
    """One call of a step on records over F_p, whose lanes hold digits at their bounds, with rubbish above them."""

    def __init__(self, kernels, step, rng):
        name, _, own = step.partition("_")
        self.loop, self.rng = kernels.manifest["lanes"]["ifma"][name], rng
        self.p, self.digits = int(kernels.manifest["plan"]["fe"]["prime"], 0), self.loop["digits"]
        self.unit, self.limit = int(self.loop["unit"], 0), int(self.loop["limit"], 0)
        shape, formula = self.loop["steps"][own], kernels.manifest["formulas"][f"packed_{step}"]
        records = [self.loop["records"][operand] for operand in shape["operands"]]
        elements = [[self.element() for _ in record["hold"]["inputs"]] for record in records]
        self.operands = [self.words(*pair) for pair in zip(records, elements, strict=True)]
        self.bit, given = rng.randrange(2), [x for own in elements for x in own]
        picked = [given[pair[self.bit]] for pair in formula.get("state", {}).get("picks", ())]
        results = _evaluate(formula, given + picked, self.p)
        kept = given[: -len(results)] if picked else []
        self.expected = self.lanes(self.loop["records"][shape["result"]], kept + results)

    def element(self):
        full = (1 << self.limit.bit_length() - 1) - 1
        number = self.rng.choice([0, full, self.limit - 1, self.p - 1, self.rng.randrange(self.p)])
        return number * pow(self.unit, -1, self.p) % self.p

    def lanes(self, record, elements):
        held = _evaluate(record["hold"], elements, self.p)
        return [self.unit * sum(c * held[k] for k, c in lane) % self.p for lane in record["lanes"]]

    def words(self, record, elements):
        words = [self.rng.getrandbits(64) for _ in range(8 * self.digits)]
        for lane, residue in enumerate(self.lanes(record, elements)):
            number = residue + self.rng.choice([0, 1, 1]) * ((self.limit - 1 - residue) // self.p) * self.p
            for k in range(self.digits):
                rubbish = self.rng.getrandbits(12) << 52 if k < self.digits - 1 else 0
                words[8 * k + lane] = (number >> 52 * k) % 2**52 | rubbish
        return words

    def is_right(self, report):
        words = struct.unpack(f"<{8 * self.digits}Q", report)
        for lane, residue in enumerate(self.expected):
            *lower, top = words[lane::8]
            number = sum(digit % 2**52 << 52 * k for k, digit in enumerate(lower)) + (top << 52 * len(lower))
            if number >= self.limit or number % self.p != residue:
                return False
        return True


def wrong_bodies(kernels, step, bodies, rng, count):
    """Runs each version of a step on `count` trials, under Bochs. Returns those that give a wrong result."""
    trials = [Trial(kernels, step, rng) for _ in range(count)]
    digits, routines, calls = trials[0].digits, {}, []
    for index, body in enumerate(bodies):
        lines = [f"vmovdqu64 zmm{31 - k}, [rsi+{64 * k}]" for k in range(digits)]
        lines += ["push rdi", f"call kernel{index}", "pop rdi"]
        lines += [f"vmovdqu64 [rdi+{64 * k}], zmm{31 - k}" for k in range(digits)]
        routines |= {f"kernel{index}": body, f"run{index}": "\n".join([*lines, "ret"])}
        last = "(word)given[i][1]" if len(trials[0].operands) == 2 else "bits[i]"
        calls.append(
            f"void run{index}(word *, const word *, word);"
            f"for (int i = 0; i < {count}; i++) {{ run{index}(r, given[i][0], {last}); report(r, sizeof r); }}"
        )
    given = str([trial.operands for trial in trials]).replace("[", "{").replace("]", "}")
    source = f"""typedef unsigned long word;
        static const word given[][2][{8 * digits}] = {re.sub(r"([0-9]+)", lambda x: x[0] + "u", given)};
        static const word bits[] = {{{", ".join(str(trial.bit) for trial in trials)}}};
        void run(void) {{ word r[{8 * digits}]; {"".join(calls)} }}"""
    reports = iter(bare_metal.boot(bare_metal.build(source, assemble(nasm_file(routines, kernels.table)))))
    return [body for body in bodies if not all([trial.is_right(next(reports)) for trial in trials])]  # noqa: C419
