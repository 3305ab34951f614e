"""A loop's vector kernels for any prime, apart from a library: printed, proved, and run on chosen limbs."""

import ctypes
import functools
import subprocess
from dataclasses import dataclass, replace

from ecgen.compile.fields import plan_field
from ecgen.curve.role_formulas import bound_builtin
from ecgen.field.element import Field
from ecgen.field.plan import FieldType
from ecgen.formula.choices import Choices
from ecgen.formula.graph import State
from ecgen.lanes.choice import kernels_for
from ecgen.lanes.kernels import Loop, Step
from ecgen.library.compiled import compile_library
from ecgen.library.core.kernels import KernelSet
from ecgen.library.core.lanes import LaneLoop, Verdict, describe_layouts
from ecgen.library.core.statements import describe_formula
from ecgen.machine.processor import Abi
from ecgen.statements.part import to_json
from ecgen.targets.registry import BY_NAME
from ecgen.targets.x86.architecture import X86_64
from support.libraries import edge_value, scratch
from support.proofs import constants_of, file_proof, nasm_file

GUARD = [0x5A5A5A5A] * 4


def ladder_step(a24, u, sum_p, diff_p, sum_q, diff_q, bit):
    """RFC 7748's step, on points that are held as (x + z, x - z)."""
    a, b = (sum_q, diff_q) if bit else (sum_p, diff_p)
    da, cb, e = diff_q * sum_p, sum_q * diff_p, a * a - b * b
    x2, z2, x3, z3 = (a * b) ** 2, e * (b * b + a24 * e), (da + cb) ** 2, u * (da - cb) ** 2
    return u, x2 + z2, x2 - z2, x3 + z3, x3 - z3


def edwards_double(a, x, y, z, _t):
    e, g, h = 2 * x * y, y * y + a * x * x, y * y - a * x * x
    return e * (2 * z * z - g), g * h, (2 * z * z - g) * g, e * h


def edwards_add(a, x, y, z, t, difference, total, *rest):
    twice_z, twice_dt = (2, *rest)[-2:]
    x2, y2 = total - difference, total + difference
    e, h, f, g = x * y2 + y * x2, y * y2 - a * x * x2, z * twice_z - t * twice_dt, z * twice_z + t * twice_dt
    return e * f, g * h, f * g, e * h


def loop_of(kind, prime, constant):
    """`constant` is a24 for the ladder, and a for sums."""

    def formula(stem):
        return bound_builtin(stem, dict.fromkeys(("a24", "a"), Field(prime)(constant)), Field(prime))

    if kind == "ladder":
        step = replace(formula("ladder_sums"), state=State(5, ((1, 3), (2, 4))))
        return Loop({"step": Step(step, 4, ((0, 2), (1, 3)))}, has_fixed=True)
    ending = "_any_a" * (constant != -1)
    stems = {"double": "ted_extended_double", "add": "ted_add", "mixed_add": "ted_mixed_add"}
    return Loop({name: Step(formula(stem + ending), 4 - (name == "double")) for name, stem in stems.items()})


@dataclass(frozen=True)
class Printed:
    kind: str
    prime: int
    constant: int
    path: str
    manifest: dict
    bodies: dict  # by symbol
    table: str

    def symbol(self, step):
        return f"t_{self.path}_lanes_{self.kind}_{step}"

    @property
    def steps(self):
        return list(self.layout["kept"])

    @property
    def layout(self):
        return self.manifest["lanes"][self.path][self.kind]

    def text(self, changed=()):
        return nasm_file(self.bodies | dict(changed), self.table)

    def prove(self, step, body=None, **manifest):
        symbol = self.symbol(step)
        text = nasm_file({symbol: body or self.bodies[symbol]}, self.table)
        return file_proof(self.manifest | {"kernels": {symbol: {}}} | manifest, text).prove(symbol)


@functools.cache
def printed(kind, prime, constant, path, abi=None):
    """Whether or not the path would be faster."""
    target, field, kernels = BY_NAME[path], FieldType("fe", plan_field(prime)), KernelSet()
    loop, abi = loop_of(kind, prime, constant), abi or Abi()
    verdict = Verdict(target, "", kernels_for(target.representation, field.plan, loop))
    LaneLoop(kind, loop, field, [verdict]).add_to(kernels, is_local=False)
    definitions = kernels.operations.values()
    compiled = compile_library("t", definitions, Choices(), abi, [target.scalar], [target])
    assembly = X86_64.printer(compiled.listing(X86_64))
    plan = {
        "prime": hex(prime),
        "radix": hex(field.plan.montgomery_r),
        "bound": hex(field.plan.bound),
        "limbs": field.plan.limbs,
        "degree": 1,
    }
    manifest = {
        "name": "t",
        "abi": {"reserved": list(abi.reserved), "keep_frame_pointer": abi.keep_frame_pointer},
        "plan": {"fe": plan},
        "formulas": {
            each.name: to_json(describe_formula(each.script)) for each in definitions if each.script
        },
        "lanes": describe_layouts(definitions, [target]),
    }
    bodies = {each.function.name: assembly.nasm.body(each.function) for each in assembly.entries}
    return Printed(kind, prime, constant, path, manifest, bodies, constants_of(assembly))


def assemble(text):
    folder = scratch()
    (folder / "k.asm").write_text(text.replace(":function hidden", ":function") + "section .note.GNU-stack\n")
    subprocess.run(["nasm", "-f", "elf64", "k.asm"], cwd=folder, check=True)
    return folder / "k.o"


def load(text):
    target = assemble(text)
    subprocess.run(["cc", "-shared", "-o", target.with_suffix(".so"), target], check=True)
    return ctypes.CDLL(str(target.with_suffix(".so")))


class Trials:
    """Calls kernels on states whose limbs lie at the ends of their ranges, where random elements never are."""

    def __init__(self, kernels, rng):
        self.kernels, self.rng, self.p, self.layout = kernels, rng, kernels.prime, kernels.layout
        self.ranges = [[int(end, 0) for end in each] for each in self.layout["ranges"]]
        self.width, plan = self.layout["width"], kernels.manifest["plan"]["fe"]
        self.limbs, self.bound = plan["limbs"], int(plan["bound"], 0)
        self.table = self.layout.get("table")

    def value(self, limbs):
        return sum(limb << self.width * k for k, limb in enumerate(limbs)) % self.p

    def buffer(self, words):
        return (ctypes.c_uint64 * (len(words) + 4))(*words, *GUARD)

    def elements(self, values):
        return self.buffer([value >> 64 * i & 2**64 - 1 for value in values for i in range(self.limbs)])

    def lane(self, state, lane):
        """Something to index with each limb's number."""
        if not self.layout["is_packed"]:
            return state, [4 * k + lane for k in range(len(self.ranges))]
        halves = ctypes.cast(state, ctypes.POINTER(ctypes.c_int32))
        return halves, [8 * (k // 2) + 2 * lane + k % 2 for k in range(len(self.ranges))]

    def rows(self):
        count, stride = len(self.ranges), self.table["stride"]
        start = 4 * (-(-count // 2) if self.layout["is_packed"] else count)
        return [
            [start + 4 * (i * stride + k % stride) + k // stride for k in range(count)] for i in range(count)
        ]

    def extreme_state(self):
        state, rng = self.buffer([0] * self.layout["words"]), self.rng
        ways = [min, max, max, rng.choice, lambda ends: rng.randint(*ends), lambda _: 0]
        for lane in range(4):
            (cells, places), way = self.lane(state, lane), rng.choice(ways)
            for place, ends in zip(places, self.ranges, strict=True):
                cells[place] = way(ends)
        u = rng.choice([self.p - 1, self.p - 2, rng.randrange(self.p)])
        for i, row in enumerate(self.rows() if self.table else ()):
            for k, place in enumerate(row):
                state[place] = ((u << self.width * i) % self.p >> self.width * k) % 2**self.width
        return state

    def read(self, state):
        """The fixed element and the four others. None, if a limb is out of its range or a row is wrong."""
        lanes = [
            [cells[place] for place in places] for cells, places in (self.lane(state, i) for i in range(4))
        ]
        rows = [[state[place] for place in row] for row in self.rows()] if self.table else []
        fixed = [self.value(row) for row in rows[:1]]
        fits = all(
            low <= x <= high for lane in lanes for x, (low, high) in zip(lane, self.ranges, strict=True)
        )
        for i, row in enumerate(rows):
            fits &= self.value(row) == (fixed[0] << self.width * i) % self.p
            fits &= all(x <= int(limit, 0) for x, limit in zip(row, self.table["limits"], strict=True))
        return [*fixed, *map(self.value, lanes)] if fits and state[-4:] == GUARD else None

    def is_right(self, step, function):
        """On one input."""
        given = [edge_value(self.rng, self.bound, self.p) for _ in range(5)]
        state, bit, constant = self.extreme_state(), self.rng.randrange(2), self.kernels.constant
        before = self.read(state)
        if step == "leave":
            function(parts := self.elements([0] * 8), state)
            size = 8 * self.limbs
            found = [int.from_bytes(bytes(parts)[size * i :][:size], "little") for i in range(8)]
            sums = [(found[i] + found[4 + i]) % self.p for i in range(4)]
            return max(found) <= self.bound and sums == before[-4:] and parts[-4:] == GUARD
        given = given[: {"enter": len(before), "add": 4, "mixed_add": 3}.get(step, 0)]
        function(state, self.elements(given) if given else ctypes.c_uint64(bit))
        if step == "step":
            given = ladder_step(constant, *before, bit)
        elif step != "enter":
            given = (edwards_add if given else edwards_double)(constant, *before, *given)
        return self.read(state) == [each % self.p for each in given]
