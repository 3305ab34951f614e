"""Runs a parsed script's statements on symbols: resolves names, inlines scripts, finds the signature."""

import difflib
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction

from ecgen.formula.graph import Constant
from ecgen.script.constants import Folder
from ecgen.script.limits import MAX_EXPONENT, MAX_OPERATIONS
from ecgen.script.model import Identity, Script
from ecgen.script.nodes import Node, cone
from ecgen.script.source import Location
from ecgen.script.syntax import Assignment, Claim, Expression, Program, Step
from ecgen.script.tokens import Token

Include = Callable[[str, Location], Script]


def interpret(name: str, program: Program, defines: Mapping[str, Constant], include: Include) -> Script:
    return _Interpreter(program, defines, include).run(name)


def default_order(names: Iterable[str]) -> list[str]:
    """By trailing number (none last), then by a first letter X, Y, Z, T (others last), then by code point."""

    def key(name: str) -> tuple[bool, int, int, str]:
        number = name[len(name.rstrip("0123456789")) :]
        letter = name[0].upper()
        return not number, int(number or 0), "XYZT".index(letter) if letter in "XYZT" else 4, name

    return sorted(names, key=key)


class _Interpreter:
    def __init__(self, program: Program, defines: Mapping[str, Constant], include: Include) -> None:
        self.program = program
        self.defines = defines
        self.include = include
        self.declared = {token.text: token for token in program.inputs or ()}
        self.nodes: list[Node] = []
        self.size = 0
        self.folder = Folder(None)
        self.rationals: dict[int, Constant] = {}  # the nodes whose value is the same for every prime
        self.current: dict[str, int] = {}
        self.first: dict[str, int] = {}
        self.definitions: dict[str, int] = {}  # of inputs not yet used
        self.assigned: set[str] = set()
        self.unread: set[str] = set()
        self.included: dict[Script, None] = {}
        self.used_defines: set[str] = set()

    def at(self, token: Token) -> Location:
        return self.program.source.at(token.start)

    def run(self, name: str) -> Script:
        checks = []
        assumed = []
        for statement in self.program.statements:
            if isinstance(statement, Assignment):
                self.assign(statement)
            elif statement.assumed:
                known = {n: self.current[n] for n in statement.value.names if n in self.current}
                assumed.append((statement.value, known))
            else:
                checks.append(Identity(self.evaluate(statement.value)[0], statement.value))
        outputs = self.outputs()
        inputs = self.inputs(outputs)
        # An assumption may stand above the definitions that it speaks of; a name then has its first value.
        assumptions = []
        for expression, known in assumed:
            self.current = {n: self.first[n] for n in expression.names if n in self.first} | known
            assumptions.append(Identity(self.evaluate(expression)[0], expression))
        return Script(
            name,
            self.program.source,
            tuple(self.nodes),
            inputs,
            outputs,
            tuple(checks),
            tuple(assumptions),
            tuple(self.included),
            frozenset(self.used_defines),
            self.strays(),
        )

    def add(self, node: Node) -> int:
        self.size += max(1, abs(node.exponent).bit_length() + node.exponent.bit_count() - 2)
        if self.size > MAX_OPERATIONS:
            raise node.location.error(f"the script has more than {MAX_OPERATIONS} operations")
        is_imaginary = node.value is not None and node.value.imaginary != 0
        if node.kind not in ("symbol", "select") and not is_imaginary:
            if all(arg in self.rationals for arg in node.args):
                args = [self.rationals[arg] for arg in node.args]
                self.rationals[len(self.nodes)] = self.folder.fold(node, args)
            elif node.kind == "div" and node.args[1] in self.rationals:
                self.folder.inverse(node, self.rationals[node.args[1]])  # refuses zero
        self.nodes.append(node)
        return len(self.nodes) - 1

    def read(self, name: str, location: Location) -> int:
        if name not in self.current:
            if name in self.defines and name not in self.declared:
                self.used_defines.add(name)
                node = Node("const", location, name=name, value=self.defines[name])
            else:
                definition = (self.definitions[name],) if name in self.definitions else ()
                node = Node("symbol", location, definition, name)
            self.current[name] = self.first[name] = self.add(node)
        return self.current[name]

    def assign(self, statement: Assignment) -> None:
        start = len(self.nodes)
        results = self.evaluate(statement.value, len(statement.targets))
        self.unread.difference_update(statement.value.names)
        for target, result in zip(statement.targets, results, strict=True):
            name = target.text
            if result >= start and self.nodes[result].kind not in ("symbol", "const"):
                self.nodes[result] = replace(self.nodes[result], name=name)
            if name in self.declared and name not in self.current:
                self.definitions[name] = result
            else:
                self.current[name] = result
                self.first.setdefault(name, result)
            self.assigned.add(name)
            self.unread.add(name)

    def evaluate(self, expression: Expression, wanted: int = 1) -> list[int]:
        if wanted > 1 and expression.steps[-1].action != "call":
            raise expression.location.error("only a script gives several values: (A, B) := stem(arguments);")
        stack: list[int] = []
        for step in expression.steps:
            location, text = self.at(step.token), step.token.text
            if step.action == "name":
                stack.append(self.read(text, location))
            elif step.action == "number":
                number = int(text, 16 if text[:2].lower() == "0x" else 10)
                stack.append(self.add(Node("const", location, value=Constant(Fraction(number)))))
            elif step.action == "call":
                split = len(stack) - step.arguments
                stack[split:] = self.call(step, stack[split:], wanted if step is expression.steps[-1] else 1)
            elif step.action == "neg":
                stack.append(self.add(Node("neg", location, (stack.pop(),))))
            elif step.action == "pow":
                exponent = self.exponent(stack.pop(), location)
                stack.append(self.add(Node("pow", location, (stack.pop(),), exponent=exponent)))
            else:
                stack[-2:] = [self.add(Node(step.action, location, tuple(stack[-2:])))]
        return stack

    def exponent(self, node: int, location: Location) -> int:
        if node not in self.rationals or self.rationals[node].real.denominator != 1:
            raise location.error("an exponent must be a constant integer")
        exponent = self.rationals[node].real.numerator
        if abs(exponent) > MAX_EXPONENT:
            raise location.error(f"this exponent is too large: the limit is {MAX_EXPONENT}")
        return exponent

    def call(self, step: Step, args: Sequence[int], wanted: int) -> list[int]:
        stem, location = step.token.text, self.at(step.token)

        def require(parameters: Sequence[str], results: Sequence[str]) -> None:
            if len(args) != len(parameters):
                raise location.error(f"{stem} takes {_listed(parameters, 'argument')}, not {len(args)}")
            if wanted != len(results):
                raise location.error(f"{stem} gives {_listed(results, 'value')}, not {wanted}")

        if stem == "select":
            require(["c", "a", "b"], ["a or b"])
            return [self.add(Node("select", location, tuple(args)))]
        if stem == "conj":
            require(["a"], ["the conjugate"])
            return [self.add(Node("conj", location, tuple(args)))]
        if stem == "simplify":
            raise location.error("a check is a statement of its own: simplify([...]);")
        callee = self.include(stem, location)
        require(list(callee.inputs), list(callee.outputs))
        return self.inline(callee, args, location)

    def inline(self, callee: Script, args: Sequence[int], location: Location) -> list[int]:
        self.included |= dict.fromkeys((*callee.included, callee))
        self.used_defines |= callee.used_defines
        body = cone(callee.nodes, callee.outputs.values(), definitions=False)
        if self.size + len(body) > MAX_OPERATIONS:
            raise location.error(f"inlining this makes more than {MAX_OPERATIONS} operations")
        moved = dict(zip(callee.inputs.values(), args, strict=True))
        for position in body:
            if position not in moved:
                node = callee.nodes[position]
                moved[position] = self.add(replace(node, args=tuple(moved[arg] for arg in node.args)))
        return [moved[position] for position in callee.outputs.values()]

    def outputs(self) -> dict[str, int]:
        start = self.program.source.at(0)
        if self.program.outputs:
            for token in self.program.outputs:
                if token.text not in self.assigned and token.text not in self.declared:
                    hint = _suggestion(token.text, self.assigned)
                    raise self.at(token).error(f"the output {token.text} is never assigned{hint}")
            return {token.text: self.read(token.text, self.at(token)) for token in self.program.outputs}
        if self.program.three_operand:
            names = [n for n in self.assigned if re.fullmatch("[XYZ][345]", n)] + list(self.unread & {"T3"})
            rule = "assign X3, Y3 or Z3"
        else:
            names = [n for n in self.assigned if n.endswith("out")]
            rule = "give them names that end in `out`"
        if not names:
            raise start.error(f"the script has no outputs; {rule}, or list them in an `# outputs:` line")
        return {name: self.read(name, start) for name in default_order(names)}

    def inputs(self, outputs: Mapping[str, int]) -> dict[str, int]:
        compiled = cone(self.nodes, outputs.values(), definitions=False)
        free = {self.nodes[n].name: n for n in compiled if self.nodes[n].kind == "symbol"}
        if self.program.inputs is None:
            return {name: free[name] for name in default_order(free)}
        for name, position in free.items():
            if name not in self.declared:
                problem = "before it is assigned" if name in self.assigned else "but never defined"
                raise self.nodes[position].location.error(
                    f"{name} is used {problem}; list it under `# inputs:` or use --define {name}=VALUE"
                    + _suggestion(name, {*self.assigned, *self.declared} - {name})
                )
        for name, token in self.declared.items():
            self.read(name, self.at(token))
        return {name: self.first[name] for name in self.declared}

    def strays(self) -> frozenset[int]:
        if self.program.inputs is None:
            return frozenset()
        known = set(self.declared)
        for statement in self.program.statements:
            if not isinstance(statement, Claim) or statement.assumed:
                known.update(statement.value.names)
        symbols = ((n, node.name) for n, node in enumerate(self.nodes) if node.kind == "symbol")
        return frozenset(position for position, name in symbols if name not in known)


def _listed(names: Sequence[str], noun: str) -> str:
    return f"{len(names)} {noun}{'' if len(names) == 1 else 's'} ({', '.join(names)})"


def _suggestion(name: str, candidates: Iterable[str]) -> str:
    close = difflib.get_close_matches(name, sorted(candidates)[:1000], n=1, cutoff=0.7)
    return f" (did you mean {close[0]}?)" if close else ""
