"""A script as a careful user would write it without the compiler: one public field function per operation.

Long loops stay loops, as they do in the compiled script, so that neither side gains from the size of its code.
"""

import itertools
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from typing import NamedTuple

from ecgen.field.element import Field
from ecgen.field.plan import FieldType
from ecgen.formula.graph import Constant, Formula, Operation, Port
from ecgen.formula.rolling import Rolled, roll

_SCALINGS = {
    Fraction(-1): "neg",
    Fraction(2): "mul2",
    Fraction(3): "mul3",
    Fraction(1, 2): "div2",
    Fraction(3, 2): "mul3div2",
}
_SMALL_LIMIT = 1 << 32  # of mul_small's factor
_ZERO, _ONE = Constant(Fraction(0)), Constant(Fraction(1))


class _FieldCall(NamedTuple):
    function: str
    operands: Sequence[int]  # positions in the formula
    number: int = 0  # the factor of a mul_small, or the exponent of a pow


class PlainCalls:
    """Writes C that defines `symbol`, with the signature of the script's function, and `symbol_setup`.

    An element is spelt as a C expression that can be assigned to, such as `t3` or `arg0[2]`.
    """

    def __init__(self, formula: Formula, field: FieldType, prefix: str = "", symbol: str = "") -> None:
        self.field, self.prefix, self.symbol = field, prefix, symbol
        self.element = f"{prefix}_{field.name}"
        self.functions = {f"{field.name}_from_bytes"}  # the library's that are called, without the prefix
        self._constants: dict[Constant, str] = {}
        self._lines: list[str] = []
        self._numbers = itertools.count()
        self._parameters: list[str] = []
        outputs = [member for port in formula.output_ports for member in self._parameter(port, "")]
        inputs = [member for port in formula.input_ports for member in self._parameter(port, "const ")]
        self._block(formula, inputs, outputs)

    def source(self) -> str:
        """The C text. No output may be an input. `successes` in it is the counter of loops.c.jinja."""
        lines = [f"static {self.element} {name};" for name in self._constants.values()]
        lines += [f"static void {self.symbol}_setup(void)", "{"]
        for constant, name in self._constants.items():
            parts = Field.of(self.field)(constant.real, constant.imaginary).parts
            encoding = b"".join(part.to_bytes(self.field.plan.byte_length, "little") for part in parts)
            lines.append(f"successes += {self.element}_from_bytes(&{name}, {_byte_array(encoding)});")
        lines += ["}", f"__attribute__((noinline)) static void {self.symbol}({', '.join(self._parameters)})"]
        return "\n".join([*lines, "{", *self._lines, "}"])

    def _parameter(self, port: Port, qualifier: str) -> list[str]:
        """Declares an argument of the C function, and returns the expression for each of its elements."""
        name = f"arg{len(self._parameters)}"
        if port.kind in ("bits", "count"):
            self._parameters.append(f"const uint8_t *{name}" if port.kind == "bits" else f"size_t {name}")
            return [name]
        is_in_base_field = port.kind == "base" and self.field.degree == 2
        self._parameters.append(
            f"{qualifier}{f'{self.prefix}_fe' if is_in_base_field else self.element} *{name}"
        )
        members = [f"{name}[{index}]" for index in range(len(port.members))]
        return [self._variable(f"{{.re = {member}}}") for member in members] if is_in_base_field else members

    def _variable(self, value: str | None = None) -> str:
        name = f"t{next(self._numbers)}"
        self._lines.append(f"{self.element} {name} = {value};" if value else f"{self.element} {name};")
        return name

    def _constant(self, value: Constant) -> str:
        return self._constants.setdefault(value, f"{self.symbol}_constant{len(self._constants)}")

    def _call(self, function: str, *elements: str, literals: Sequence[str] = (), field: str = "") -> str:
        name = f"{field or self.field.name}_{function}"
        self.functions.add(name)
        return f"{self.prefix}_{name}({', '.join([*(f'&{element}' for element in elements), *literals])})"

    def _block(self, formula: Formula, inputs: Sequence[str], outputs: Sequence[str]) -> None:
        """Writes the whole script, or one round of a loop, whose outputs may be the same variables as its inputs.

        A value goes by its *position*, the index of its operation in the formula. `elements` has its C expression.
        """
        operations, results = formula.operations, [position for _, position in formula.outputs]
        loops = {loop.start: loop for loop in roll(formula)}
        in_loops = {position for loop in loops.values() for position in range(loop.start, loop.end)}
        calls = _choose_calls(formula, in_loops)
        last_read = {arg: position for position, step in enumerate(operations) for arg in step.args}
        last_read |= {
            operand: max(position, last_read[operand])
            for position, call in calls.items()
            for operand in call.operands
        }
        last_read |= dict.fromkeys(results, len(operations))
        elements = dict(enumerate(inputs))
        states: dict[int, list[str]] = {}  # by the position of a loop with a count: its state
        flags: dict[int, str] = {}  # by the position of a select's condition: whether that is 0

        def element(position: int) -> str:
            operation = operations[position]
            if operation.value:
                return self._constant(operation.value)
            if position not in elements:
                assert operation.kind == "bit"
                elements[position] = self._variable()
                self._from_flag(elements[position], _bit(elements[operation.args[0]], operation.number))
            return elements[position]

        def home(position: int) -> str:
            """A result goes straight to its output, unless that holds an input which is still needed."""
            if position in results and calls[position].function != "select":
                output = outputs[results.index(position)]
                if output not in inputs or last_read.get(inputs.index(output), 0) <= position:
                    return output
            return self._variable()

        for position in range(len(operations)):
            if position in loops:
                loop = loops[position]
                initial = [None if value is None else element(value) for value in loop.initial]
                given = [list(map(element, series)) for series in loop.given]
                elements |= self._loop(loop, initial, given)
            elif operations[position].kind == "repeat":
                states[position] = self._repeat(
                    operations[position], list(map(element, operations[position].args))
                )
            elif operations[position].kind == "carried":
                elements[position] = states[operations[position].args[0]][operations[position].number]
            elif position in calls:
                call = calls[position]
                operands = list(map(element, call.operands))
                elements[position] = home(position)
                self._operation(call, elements[position], operands, flags)
        self._assign(zip(outputs, map(element, results), strict=True))

    def _assign(self, pairs: Iterable[tuple[str, str]]) -> None:
        """Copies all at once: a target may be the source of another copy."""
        copies = {target: source for target, source in pairs if target != source}
        saved = {target: self._variable(source) for target, source in copies.items() if source in copies}
        self._lines += [f"{target} = {source};" for target, source in (copies | saved).items()]

    def _loop(
        self, loop: Rolled, initial: Sequence[str | None], given: Sequence[Sequence[str]]
    ) -> Mapping[int, str]:
        """Writes a loop of a fixed length (see `Rolled`). Returns the values read after it, by position in formula."""
        number = next(self._numbers)
        counter, state, inputs = f"round{number}", [self._variable(value or "{0}") for value in initial], []
        for index, series in enumerate(given):
            if len(set(series)) == 1:
                inputs.append(series[0])
            else:
                addresses = ", ".join(f"&{member}" for member in series)
                self._lines.append(f"const {self.element} *const table{number}_{index}[] = {{{addresses}}};")
                inputs.append(f"(*table{number}_{index}[{counter}])")
        stores = [f"stored{number}_{index}" for index in range(len(loop.stored))]
        self._lines += [f"{self.element} {store}[{loop.rounds}];" for store in stores]
        self._lines.append(f"for (size_t {counter} = 0; {counter} < {loop.rounds}; {counter}++) {{")
        self._block(loop.body, [*state, *inputs], [*state, *(f"{store}[{counter}]" for store in stores)])
        self._lines.append("}")
        after = {
            position: name for position, name in zip(loop.final, state, strict=True) if position is not None
        }
        for store, positions in zip(stores, loop.stored, strict=True):
            after |= {position: f"{store}[{index}]" for index, position in enumerate(positions)}
        return after

    def _repeat(self, loop: Operation, arguments: Sequence[str]) -> list[str]:
        """Writes a loop whose count comes at run time. Returns the variables that hold its state."""
        assert loop.body
        (count, *inputs), size = arguments, len(loop.body.outputs)
        counter, state = f"round{next(self._numbers)}", list(map(self._variable, inputs[:size]))
        self._lines.append(f"for (size_t {counter} = 0; {counter} < {count}; {counter}++) {{")
        self._block(loop.body, [*state, *inputs[size:]], state)
        self._lines.append("}")
        return state

    def _operation(
        self, call: _FieldCall, target: str, operands: Sequence[str], flags: dict[int, str]
    ) -> None:
        match call.function:
            case "select":
                condition, if_zero, otherwise = operands
                if call.operands[0] not in flags:
                    flags[call.operands[0]] = flag = f"flag{next(self._numbers)}"
                    self._lines.append(f"const int {flag} = {self._call('is_zero', condition)};")
                move = self._call("cmov", target, if_zero, literals=[flags[call.operands[0]]])
                self._lines.append(f"{target} = {otherwise}; {move};")
            case "is_odd" if self.field.degree == 2:
                real, imaginary = (f"{operands[0]}.{part}" for part in ("re", "im"))
                odd = [self._call("is_odd", part, field="fe") for part in (real, imaginary)]
                self._from_flag(target, f"{odd[0]} | ({self._call('is_zero', real, field='fe')} & {odd[1]})")
            case "is_odd" | "is_square":
                self._from_flag(target, self._call(call.function, *operands))
            case "sqrt":
                self._lines.append(f"if ({self._call('sqrt', target, *operands)}) {{}}")
            case "pow":
                # Every element but 0 has an order that divides this, and a negative power of 0 is 0.
                order = self.field.plan.prime**self.field.degree - 1
                exponent = call.number and (call.number - 1) % order + 1
                digits = exponent.to_bytes(max(1, -(-exponent.bit_length() // 8)), "little")
                literals = _byte_array(digits), str(len(digits))
                self._lines.append(f"{self._call('pow', target, *operands, literals=literals)};")
            case function:
                factor = [f"{call.number}u"] if function == "mul_small" else []
                self._lines.append(f"{self._call(function, target, *operands, literals=factor)};")

    def _from_flag(self, target: str, flag: str) -> None:
        """Makes the element 0 or 1. The flag comes first, as it may be computed from the target."""
        move = self._call("cmov", target, self._constant(_ONE), literals=["flag"])
        self._lines.append(f"{{ const int flag = {flag}; {target} = {self._constant(_ZERO)}; {move}; }}")


def _bit(integer: str, position: int) -> str:
    return f"{integer}[{position // 8}] >> {position % 8} & 1"


def _byte_array(data: bytes) -> str:
    return f"(const uint8_t[]){{{', '.join(map(str, data))}}}"


def _choose_calls(formula: Formula, skipped: set[int]) -> dict[int, _FieldCall]:
    """The call that makes each value, by its position. Two operations are one call where the library has that."""
    operations = formula.operations
    uses = Counter(arg for operation in operations for arg in operation.args)
    uses.update(position for _, position in formula.outputs)
    calls: dict[int, _FieldCall] = {}

    def absorb(position: int, function: str) -> Sequence[int]:
        """Takes back a call of `function` whose result has no other use, and returns its operands."""
        fits = position in calls and calls[position].function == function and uses[position] == 1
        return calls.pop(position).operands if fits else []

    for position, operation in enumerate(operations):
        if operation.kind in ("input", "const", "bit", "repeat", "carried") or position in skipped:
            continue
        call = _FieldCall(operation.kind, operation.args, operation.number)
        if operation.kind == "mul":
            call = _product(operation.args, operations)
        if call.function == "sub" and (doubled := absorb(call.operands[1], "mul2")):
            call = _FieldCall("dblsub", [call.operands[0], *doubled])
        elif call.function == "div2" and (tripled := absorb(call.operands[0], "mul3")):
            call = _FieldCall("mul3div2", tripled)
        calls[position] = call
    return calls


def _product(factors: Sequence[int], operations: Sequence[Operation]) -> _FieldCall:
    left, right = factors
    if left == right:
        return _FieldCall("sqr", [left])
    for factor, other in ((left, right), (right, left)):
        constant = operations[factor].value
        if constant is None or constant.imaginary:
            continue
        if constant.real in _SCALINGS:
            return _FieldCall(_SCALINGS[constant.real], [other])
        if constant.real.denominator == 1 and 0 <= constant.real < _SMALL_LIMIT:
            return _FieldCall("mul_small", [other], constant.real.numerator)
    return _FieldCall("mul", factors)
