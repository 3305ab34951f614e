"""Turns a formula over F_p or F_{p^2} into a DAG over F_p."""

from fractions import Fraction

from ecgen.field.plan import imaginary_square
from ecgen.formula.dag import Dag
from ecgen.formula.graph import Formula, Operation

Parts = list[int]  # the node of each part of an element
PART_SUFFIXES = {1: ("",), 2: ("_re", "_im")}


def expand(formula: Formula, prime: int, degree: int, karatsuba: bool, non_residue: int | None) -> Dag:
    """The formula's DAG. An element is `degree` nodes, its real part first. `karatsuba` picks F_{p^2}'s product."""
    dag = Dag(prime)
    square_of_i = imaginary_square(prime, non_residue) if degree == 2 else 0
    elements: list[Parts] = []
    ports = [port for port in formula.input_ports for _ in port.members]
    # The node of each flag's own word, which a select can test without a reduction.
    flags: dict[int, int] = {}
    for position, operation in enumerate(formula.operations):
        args, name = [elements[arg] for arg in operation.args], _plain(operation.name)
        if operation.kind == "input" and ports[position].kind == "flag":
            flags[position] = dag.input(name, "flag")
            element = [dag.select([flags[position]], dag.constant(0), dag.constant(1))]
        elif operation.kind == "input":
            suffixes = PART_SUFFIXES[1 if ports[position].kind == "base" else degree]
            element = [
                dag.input(name + end, "loose" if ports[position].is_loose else "usual") for end in suffixes
            ]
        elif operation.kind == "mul" and degree == 2:
            if operation.args[0] == operation.args[1]:
                element = _square(dag, args[0], square_of_i)
            else:
                element = _multiply(dag, args[0], args[1], square_of_i, karatsuba)
        else:
            if operation.kind == "select" and operation.args[0] in flags:
                args[0] = [flags[operation.args[0]]]
            element = [_part(dag, operation, args, part) for part in range(degree)]
        if len(element) < degree:
            element.append(dag.constant(0))
        for index, suffix in zip(element, PART_SUFFIXES[degree], strict=True):
            if name and not dag.nodes[index].name:
                dag.nodes[index].name = name + suffix
        elements.append(element)
    dag.outputs = [part for _, position in formula.outputs for part in elements[position]]
    are_loose = (port.is_loose for port in formula.output_ports for _ in port.members * degree)
    dag.loose_outputs = {place for place, is_loose in enumerate(are_loose) if is_loose}
    return dag


def _plain(name: str) -> str:
    """a[1] is a_1 in the code."""
    return name.replace("[", "_").replace("]", "")


def residue(value: Fraction, prime: int) -> int:
    return value.numerator * pow(value.denominator, -1, prime) % prime


def _part(dag: Dag, operation: Operation, args: list[Parts], part: int) -> int:
    """The node for the real (0) or imaginary (1) part of an operation whose parts do not mix."""
    if operation.value is not None:
        return dag.constant(residue(operation.value.imaginary if part else operation.value.real, dag.prime))
    if operation.kind == "select":
        return dag.select(args[0], args[1][part], args[2][part])
    parts = [arg[part] for arg in args]
    if operation.kind == "mul":
        return dag.product(*parts)
    signs = {"add": (1, 1), "sub": (1, -1), "neg": (-1,), "conj": (-1 if part else 1,)}[operation.kind]
    return dag.linear(zip(signs, parts, strict=True))


def _sum(dag: Dag, a: Parts) -> int:
    return dag.linear([(1, a[0]), (1, a[1])])


def _multiply(dag: Dag, a: Parts, b: Parts, square_of_i: int, karatsuba: bool) -> Parts:
    reals, imaginaries = dag.product(a[0], b[0]), dag.product(a[1], b[1])
    real = dag.linear([(1, reals), (square_of_i, imaginaries)])
    if karatsuba and not any(all(dag.nodes[part].is_constant for part in x) for x in (a, b)):
        crossed = dag.product(_sum(dag, a), _sum(dag, b))
        return [real, dag.linear([(1, crossed), (-1, reals), (-1, imaginaries)])]
    return [real, dag.linear([(1, dag.product(a[0], b[1])), (1, dag.product(a[1], b[0]))])]


def _square(dag: Dag, a: Parts, square_of_i: int) -> Parts:
    """Two products: (a0 + a1)(a0 + i^2 a1) is the real part but for (1 + i^2) a0 a1."""
    mixed = dag.product(a[0], a[1])
    spread = dag.product(_sum(dag, a), dag.linear([(1, a[0]), (square_of_i, a[1])]))
    return [dag.linear([(1, spread), (-1 - square_of_i, mixed)]), dag.linear([(2, mixed)])]
