"""Known answers for a script's function, from its operations as written, unrolled, on Python integers."""

import itertools
from collections.abc import Iterator, Sequence

from ecgen.field.element import Element, Field
from ecgen.field.plan import FieldType
from ecgen.formula.evaluate import evaluate
from ecgen.formula.graph import Formula, Port
from ecgen.library.core.cases import Case, Value, arbitrary
from ecgen.library.fields.answers import FieldAnswers

_CASES = 8
_COUNTS = (2, 0, 3, 1, 5)
_CASES_OF_LONG_LISTS, _LONG = 3, 64  # which keeps the self-test small


def script_cases(formula: Formula, field: FieldType) -> list[Case]:
    samples, cases = FieldAnswers(field).samples, []
    members = [port for port in formula.input_ports for _ in port.members]
    for case in range(_CASES if len(members) + len(formula.outputs) < _LONG else _CASES_OF_LONG_LISTS):
        inputs: list[Element | int] = []
        for index, port in enumerate(members):
            sample = samples[case * (1 + 3 * index) % len(samples)]
            if port.kind == "bits":
                span = 256 ** _bytes(port)  # the bits past its length are to be ignored
                inputs.append((span - 1, 0)[case] if case < 2 else arbitrary(f"{case} {index}", span))
            elif port.kind == "count":
                inputs.append(_COUNTS[(case + index) % len(_COUNTS)])
            else:
                inputs.append(sample.field(sample.real) if port.kind == "base" else sample)
        outputs = evaluate(formula, inputs, Field.of(field))
        cases.append(
            Case(list(_grouped(formula.input_ports, inputs)), list(_grouped(formula.output_ports, outputs)))
        )
    return cases


def _bytes(port: Port) -> int:
    return -(-(port.length or 0) // 8)


def _grouped(ports: Sequence[Port], members: Sequence[Element | int]) -> Iterator[Value]:
    """Gathers a formula's single inputs or outputs into the values of its function's arguments."""
    rest = iter(members)
    for port in ports:
        if port.kind == "bits":
            yield next(rest).real.to_bytes(_bytes(port), "little")
        else:
            yield list(itertools.islice(rest, port.length)) if port.is_list else next(rest)
