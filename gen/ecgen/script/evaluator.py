"""Evaluates a script's expressions to nodes and lists of them, and its conditions to truth values."""

import operator
from collections.abc import Callable, Iterator, Mapping, Sequence

from ecgen.formula.graph import Port
from ecgen.script import functions
from ecgen.script.budget import too_long
from ecgen.script.constants import is_zero
from ecgen.script.inlining import inline
from ecgen.script.limits import MAX_INCLUSION_DEPTH, MAX_ROUNDS, MAX_UNROLLED_OPERATIONS
from ecgen.script.model import Script
from ecgen.script.nodes import Node
from ecgen.script.scope import Scope
from ecgen.script.source import Location
from ecgen.script.syntax import (
    Condition,
    CounterRange,
    CounterValues,
    Expression,
    Iteration,
    NumberComparison,
    PostfixStep,
)
from ecgen.script.values import Closure, Items, Value, Values, element, leaves, shape_of, size_of
from ecgen.text import counted

# Loads the script of this name, with these names bound. It gives None for a function of the language.
Include = Callable[[str, Location, Mapping[str, Node]], Script | None]

_SECRET_INDEX = (
    "an index must be an integer made of constants and loop counters; a secret index is not supported, as its "
    "address would leak: choose with select(c, a[1], a[2])"
)
_SECRET_CONDITION = (
    "`if` compares only constants and loop counters, as compiled code does not branch; compute both values, and "
    "take one with select(c, if_zero, otherwise)"
)
_VARYING_BOUND = (
    "a loop's bounds must be constant integers; a free name gets its value from --define NAME=VALUE"
)
_COMPARISONS = {
    "=": operator.eq,
    "<>": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


def listed(names: Sequence[str], noun: str) -> str:
    return f"{counted(len(names), noun)} ({', '.join(names)})"


class Evaluator:
    """Evaluates expressions in a scope. `call` runs a procedure of the script; `include` loads a script to inline."""

    def __init__(
        self,
        scope: Scope,
        call: Callable[[Closure, Sequence[Value], Location], Values],
        include: Include,
    ) -> None:
        self.scope, self.build, self.call_procedure, self.include = scope, scope.build, call, include
        self.included: dict[Script, None] = {}
        self.last_call: tuple[Values, str] = ((), "")  # its results, and how an error describes them

    def exactly(self, wanted: int, expression: Expression) -> Values:
        """The expression's values, of which there must be this many."""
        values, last = self.values(expression), expression.steps[-1]
        if len(values) == wanted:
            return values
        if last.action == "call":
            raise self.scope.at(last.token).error(f"{self.last_call[1]}, not {wanted}")
        if len(values) != 1:
            raise expression.location.error(f"these are {len(values)} values, not {wanted}; a list is [a, b]")
        raise expression.location.error(
            "only a script, a procedure or a sequence gives several values: (A, B) := stem(arguments);"
        )

    def node(self, expression: Expression) -> int:
        return element(self.exactly(1, expression)[0], expression.location)

    def index(self, expression: Expression) -> int:
        return self.build.index(self.node(expression), expression.location, _SECRET_INDEX)

    def holds(self, condition: Condition) -> bool:
        """Whether the condition is true. As in Maple, `and` and `or` stop as soon as their value is known."""
        if isinstance(condition, NumberComparison):
            left, right = (
                self.build.exact_number(self.node(side), side.location, _SECRET_CONDITION)
                for side in (condition.left, condition.right)
            )
            return bool(_COMPARISONS[condition.sign](left, right))
        truths = (self.holds(part) for part in condition.parts)
        return any(truths) if condition.word == "or" else all(truths) == (condition.word == "and")

    def values(self, expression: Expression) -> Values:
        self.build.budget.work(1 + len(expression.steps), expression.location)
        stack: list[Values] = []
        for step in expression.steps:
            location, text = self.scope.at(step.token), step.token.text
            if step.action == "name":
                stack.append((self.scope.read(text, location),))
            elif step.action == "number":
                self.build.budget.work(len(text) // 32, location)
                stack.append(
                    (self.build.number(int(text, 16 if text[:2].lower() == "0x" else 10), location),)
                )
            elif step.iteration:
                stack.append(self.iterate(text, step.iteration, location))
            elif step.action in ("call", "list", "sequence"):
                split = len(stack) - step.arguments
                stack[split:] = [self.gather(step, stack[split:], location)]
            else:
                split = len(stack) - {"neg": 1, "slice": 3}.get(step.action, 2)
                if step.action == "index" and len(stack[split]) > 1:
                    stack[split] = (Items.of(stack[split], location),)
                operands = [self.single(part, location) for part in stack[split:]]
                stack[split:] = [(self.operate(step, operands, location),)]
        return stack[0]

    def single(self, values: Values, location: Location) -> Value:
        if len(values) != 1:
            given = (
                self.last_call[1] if values is self.last_call[0] else f"an operand is {len(values)} values"
            )
            raise location.error(f"{given}, not 1")
        return values[0]

    def gather(self, step: PostfixStep, parts: Sequence[Values], location: Location) -> Values:
        """The value of a call, a list or a sequence, from the values between its commas."""
        first_bound = len(parts) - len(step.bound)
        values = tuple(value for part in parts[:first_bound] for value in part)
        if step.action != "call":
            self.build.budget.spend(len(parts), location)
            self.build.budget.work(len(values) // 8, location)
            return values if step.action == "sequence" else (Items.of(values, location),)
        bound = {}
        for token, part in zip(step.bound, parts[first_bound:], strict=True):
            at = self.scope.at(token)
            complaint = f"only a constant can be bound to {token.text}; pass any other value as an input"
            bound[token.text] = self.build.constant(element(self.single(part, at), at), at, complaint)
        return self.call(step.token.text, values, bound, location)

    def operate(self, step: PostfixStep, operands: Sequence[Value], location: Location) -> Value:
        match step.action:
            case "pow" | "mod":
                left, right = (element(operand, location) for operand in operands)
                if step.action == "mod":
                    return functions.remainder(self.build, left, right, location)
                return self.build.power(left, right, location)
            case "neg" | "add" | "sub" | "mul" | "div" as kind:
                return functions.spread(self.build, kind, operands, location)
        items, name = operands[0], step.token.text
        if not isinstance(items, Items):
            raise location.error(
                f"{name} is not a list; an input that is one is declared as `# inputs: {name}[n]`"
            )
        first, *rest = (self.build.index(element(x, location), location, _SECRET_INDEX) for x in operands[1:])
        if not rest:
            value = items.get(first, name, location)
            # Which constant a list gives may depend on a counter, although the constant itself does not.
            is_chosen = isinstance(value, int) and operands[1] in self.build.adjustable
            return self.build.mark_adjustable(element(value, location)) if is_chosen else value
        if first > rest[0] + 1:
            raise location.error(
                f"{name}[{first}..{rest[0]}] runs backwards; write [seq({name}[i], i = a..b, -1)]"
            )
        part = Items.of((items.get(index, name, location) for index in range(first, rest[0] + 1)), location)
        self.build.budget.work(part.size // 8, location)
        return part

    def rounds(self, values: CounterValues, location: Location) -> Values | range:
        """What a counter runs through: the members of a list, or integers."""
        if isinstance(values, Expression):
            members = self.values(values)
            if len(members) == 1 and isinstance(members[0], Items):
                members = tuple(members[0].all("the list", location))
            elif len(members) == 1:
                raise values.location.error(
                    "expected a list, as in `x in [a, b]`, or a range, as in `i = 1..n`"
                )
            if not members and not values.names:
                raise location.error("this never runs, as its list is empty")
            return members
        nodes = [self.node(bound) if bound else None for bound in (values.first, values.last, values.step)]
        first, last, step = (
            1 if bound is None or node is None else self.build.integer(node, bound.location, _VARYING_BOUND)
            for bound, node in zip((values.first, values.last, values.step), nodes, strict=True)
        )
        if step == 0:
            raise location.error("this loop never ends: it counts by 0")
        count = (last - first) // step + 1
        if count > MAX_ROUNDS:
            raise location.error(f"a loop has at most {MAX_ROUNDS} rounds")
        if count <= 0:
            self.refuse_empty(values, nodes, step, count, location)
        return range(first, first + step * max(count, 0), step)

    def refuse_empty(
        self,
        values: CounterRange,
        nodes: Sequence[int | None],
        step: int,
        count: int,
        location: Location,
    ) -> None:
        """Refuses an empty loop, unless its bounds come from a counter, from outside or from a procedure's names.

        Bounds from a name that the script sets itself may also empty it, but not make it run in the wrong direction.
        """
        is_adjustable = any(node in self.build.adjustable for node in nodes)
        if is_adjustable or (values.names and (count == 0 or self.scope.frame)):
            return
        first = values.first.text if values.first else "1"
        side, remedy = ("above", "to count down, use the step -1") if step > 0 else ("below", "swap them")
        raise location.error(
            f"this loop never runs, as {first} is {side} {values.last.text}; "
            + (
                f"{remedy}, as in `for i from 9 to 0 by -1`"
                if count < 0 or step < 0
                else f"delete it, or {remedy}"
            )
        )

    def unrolled(self, values: Values | range, location: Location) -> Iterator[Value]:
        """Yields the counter's value for each round, and records where rounds start, so they can be rolled up again."""
        build, budget = self.build, self.build.budget
        if budget.open_loops >= MAX_INCLUSION_DEPTH:
            raise location.error(f"loops are nested more than {MAX_INCLUSION_DEPTH} deep")
        starts, sizes = [], []
        budget.open_loops += 1
        for done in range(len(values)):
            starts.append(len(build.nodes))
            before = budget.operations
            value = build.number(values[done], location) if isinstance(values, range) else values[done]
            budget.work(2, location)
            yield build.mark_adjustable(value) if isinstance(value, int) else value
            if self.scope.frame and self.scope.frame.has_returned:
                break
            # Refuses early if this round and the one before both point far past the limit. One alone may be special.
            sizes.append(budget.operations - before)
            if done and min(sizes[-2:]) * (len(values) - done - 1) > 4 * MAX_UNROLLED_OPERATIONS:
                raise too_long(location)
        build.note_loop(starts, location)
        budget.open_loops -= 1

    def iterate(self, name: str, iteration: Iteration, location: Location) -> Values:
        """The values of a `seq`, or the one value of an `add` or a `mul`."""
        counter, values, term = iteration
        rounds = self.scope.lending(counter, self.unrolled(self.rounds(values, location), location))
        if name != "seq":
            return (
                functions.combine(self.build, name, (self.exactly(1, term)[0] for _ in rounds), location),
            )
        terms: list[Value] = []
        for _ in rounds:
            terms += self.values(term)
            self.build.budget.work(len(terms) // 4096, location)
        return tuple(terms)

    def call(self, stem: str, args: Values, bound: Mapping[str, Node], location: Location) -> Values:
        def require(parameters: Sequence[str] | None) -> None:
            if parameters is not None and len(args) != len(parameters):
                raise location.error(f"{stem} takes {listed(parameters, 'argument')}, not {len(args)}")

        closure, names = self.scope.holder(stem).get(stem), []
        if stem == "simplify" and not isinstance(closure, Closure):
            raise location.error("a check is a statement of its own: simplify([...]);")
        is_own = isinstance(closure, Closure) or stem in ("select", "conj")
        if callee := None if is_own else self.include(stem, location, bound):
            names = list(map(str, callee.ports[0]))
            self.require_free(callee, bound)
            require(list(map(str, callee.ports[1])))
            results = self.inline(callee, args, bound, location)
        elif bound:
            raise location.error(f"{stem} is no script, so `{next(iter(bound))} =` has no name to bind")
        elif isinstance(closure, Closure):
            results = self.call_procedure(closure, args, location)
        else:
            require(functions.PARAMETERS[stem])
            results = functions.call_function(self.build, stem, args, location)
            if stem == "inv":
                self.note_inverse_of_zero(element(results[0], location))
        count = listed(names, "value") if names else counted(len(results), "value")
        self.last_call = results, f"{stem} gives {count}"
        return results

    def note_inverse_of_zero(self, inverse: int) -> None:
        """Marks inv(0) as a mistake, except in a loop or a procedure, where a special case may rely on its being 0."""
        build = self.build
        is_outright = not (self.scope.frame or build.budget.open_loops)
        if is_outright and build.nodes[inverse].value and is_zero(build.folded(inverse), build.field):
            build.meaningless[inverse] = (
                "this constant is 0 mod p, so it has no inverse; write 0 if that is meant"
            )

    def require_free(self, callee: Script, bound: Mapping[str, Node]) -> None:
        for name, node in bound.items():
            if name not in callee.used_defines:
                raise node.location.error(
                    f"{callee.name} reads no free name {name}; a name that it assigns or lists under `# inputs:` "
                    "cannot be bound"
                )

    def inline(self, callee: Script, args: Values, bound: Mapping[str, Node], location: Location) -> Values:
        if callee not in self.included:
            self.build.budget.work(callee.steps, location)
            self.included |= dict.fromkeys((*callee.included, callee))
        self.scope.used_bound |= callee.used_defines - bound.keys()
        output_ports, input_ports = callee.ports
        given = []
        for port, arg in zip(input_ports, args, strict=True):
            self.build.budget.work(size_of(arg) // 4, location)
            given += _members(port, arg, location)
        results = iter(inline(self.build, callee, given, location))
        return tuple(Items.of_shape(port.shape, results, location) for port in output_ports)


def _members(port: Port, value: Value, location: Location) -> list[int]:
    if not port.is_list:
        return [element(value, location)]
    if shape_of(value, port.name, location) != port.shape:
        lengths = " lists of ".join(map(str, port.shape))
        raise location.error(f"the argument {port} must be a list of {lengths} elements")
    return list(leaves(value, port.name, location))
