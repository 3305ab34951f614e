"""Proves one routine (tracer.py): runs it, and has its specification judge the *trace*, the list of its calls."""

from dataclasses import replace

from ecgen.prove.core.induction import prove_repetition
from ecgen.prove.core.listing import NotProved, ParsedInstruction
from ecgen.prove.core.meaning import check_values
from ecgen.prove.core.residues import Residues
from ecgen.prove.core.run import Starter
from ecgen.prove.core.specification import Specification
from ecgen.prove.core.trace import Trace
from ecgen.prove.core.tracer import STACK_ALIGNMENT, Tracer


def prove_routine(starter: Starter, specification: Specification) -> None:
    """Every line must be reached. Only a run checks a line, so a skipped one could be any assembler directive."""
    if specification.kept_registers:
        raise NotProved("it must keep some vector registers, and only a kernel is proved to")
    if any(
        x.registers and (x.role != "input" or starter.setting.is_exported) for x in specification.arguments
    ):
        raise NotProved("only a local routine takes a record in vector registers, and none leaves one there")
    _judge_runs(starter, specification)
    instructions = (item for item in starter.function.body if isinstance(item, ParsedInstruction))
    for position, instruction in enumerate(instructions):
        if position not in starter.reached:
            raise NotProved("this line never runs, so nothing checks it", instruction.line)


def _judge_runs(starter: Starter, specification: Specification) -> None:
    """A routine that aligns an address is run for each place at which the stack may start.

    The runs mostly differ in nothing but their addresses, which a trace does not have.
    """
    judged, alignment = None, STACK_ALIGNMENT
    while starter.entry < alignment:
        if specification.branches:
            specification.branches(starter)
        elif specification.repeats:
            prove_repetition(starter, specification)
        else:
            trace = starter.start(Tracer(specification.arguments, starter.entry, starter.must_probe)).trace()
            if judged is None or not trace.is_like(judged):
                judge(specification, judged := trace)
        alignment = max(alignment, *(tracer.alignment for tracer in starter.tracers))
        starter = replace(starter, entry=starter.entry + STACK_ALIGNMENT, tracers=[])


def judge(specification: Specification, trace: Trace) -> None:
    if specification.follows:
        specification.follows(trace)
    else:
        check_values(trace, specification, Residues(specification.prime, specification.longest_term))
