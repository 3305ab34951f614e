"""Turns the functions of a library, or of outside code, into candidates: the compiled loops that the harness times."""

from collections.abc import Hashable, Iterable, Sequence

from ecgen.errors import InputError
from ecgen.measure.batches import is_batch, single_loop_source, singles_of
from ecgen.measure.harness import Candidate, Harness
from ecgen.measure.loops import DEFAULT_COUNTS, Counts, Mode, modes_of, plan_loop
from ecgen.measure.plain_calls import PlainCalls
from ecgen.measure.subject import Subject
from ecgen.templating import render_template

Candidates = dict[str, dict[Mode, Candidate]]  # by function name

_MOST_ARRAY_BYTES = 1 << 30


def function_candidates(
    harness: Harness,
    subject: Subject,
    names: Iterable[str],
    as_calls: bool = False,
    counts: Counts = DEFAULT_COUNTS,
) -> Candidates:
    """Builds a loop for the latency and one for the throughput of each function.

    With `as_calls`, a script is run as plain calls of the field functions, and a batch as a loop of single calls.
    """
    loops, definitions = {}, []
    for number, name in enumerate(names):
        function, callee, setup = subject.functions[name], f"{subject.prefix}_{name}", ""
        if as_calls and is_batch(function):
            callee = f"singles{number}"
            definitions.append(single_loop_source(function, subject.prefix, callee))
        elif as_calls:
            callee, setup = f"script{number}", f"script{number}_setup"
            definitions.append(PlainCalls(*subject.formulas[name], subject.prefix, callee).source())
        for mode in modes_of(function):
            loops[name, mode] = plan_loop(subject, function, counts, mode, f"{mode}{number}", callee, setup)
    if not loops:
        return {}
    if sum(loop.array_bytes for loop in loops.values()) > _MOST_ARRAY_BYTES:
        raise InputError(
            "the arrays would take more than 1 GB; give fewer --elements, or fewer functions with --only"
        )

    harness.report(f"Building the loops for {subject.label}")
    source = harness.new_folder() / "loops.c"
    source.write_text(
        render_template(
            "measure/loops.c",
            prefix=subject.prefix,
            header=subject.header.name,
            fields={kind: field.size for kind, field in subject.fields.items() if subject.can_make(kind)},
            can_make=subject.can_make,
            functions=subject.functions,
            definitions="\n".join(definitions),
            loops=loops.values(),
        )
    )
    shared_object = harness.link(
        "-iquote", subject.header.parent, source, *subject.link_arguments, toolchain=subject.toolchain
    )
    candidates: Candidates = {}
    for (name, mode), loop in loops.items():
        label = f"{subject.label} {name}{' as calls' if as_calls else ''} ({mode})"
        path = _path_of_calls(subject, name) if as_calls else subject.path_of(name)
        task = (_meaning(subject, name), name, mode)
        candidates.setdefault(name, {})[mode] = Candidate(label, shared_object, loop.symbol, task, path=path)
    return candidates


def _path_of_calls(subject: Subject, name: str) -> str:
    function = subject.functions[name]
    return subject.path_of(singles_of(function)[0]) if is_batch(function) else subject.scalar_path


def _meaning(subject: Subject, name: str) -> Hashable:
    """A key that is equal wherever this function must give equal results, so that the harness compares them."""
    if subject.is_trimmed:  # --only may have removed the functions that make the usual inputs
        return subject
    if name in subject.scripts:
        script = subject.scripts[name]
        return (subject.fields[script.field], script) if script else subject
    return subject.fields.get(name.partition("_")[0], subject.curve or subject)


def flatten(groups: Sequence[Candidates]) -> list[Candidate]:
    return [candidate for group in groups for modes in group.values() for candidate in modes.values()]
