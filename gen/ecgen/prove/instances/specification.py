"""What each kernel with an instance in each lane must compute. Its name alone says so.

- `batchN_OPERATION` is N times the operation, on arrays.
- `group_OPERATION` is LANES times the operation, on elements that rest in lanes.
- `group_FIELD_enter_N` takes N elements of each instance into lanes, and `leave` takes them out. `copy` keeps them
  there, and `spread` gives the same N elements to every instance.

arrays.py has the operations that exist only on arrays.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import zip_longest

from ecgen.prove.core.listing import NotProved
from ecgen.prove.core.manifest import StatedLibrary
from ecgen.prove.core.memory import SpecifiedArgument
from ecgen.prove.core.residues import Residue, Residues
from ecgen.prove.core.specification import Specification
from ecgen.prove.instances.arrays import ON_ARRAYS
from ecgen.prove.instances.inverses import check_shared_inversion, inverses_of_rows
from ecgen.prove.instances.maker import PortMaker, for_each_group
from ecgen.prove.instances.ports import LANES, Batch, BatchPort, batch
from ecgen.prove.instances.projection import check_each_lane

Single = Callable[[str, str], Specification | None]  # of an operation on one instance, by its path and name
_NAME = re.compile(r"(?:batch([1-9]\d{0,2})|group)_(\w+)")
_MOVE = re.compile(r"(enter|leave|copy|spread)_([1-9]\d{0,3})")
_SCAN = re.compile(r"shared_(scan|lookup)_(\d+x\d)")


def of_batch(single_of: Single, manifest: StatedLibrary, path: str, operation: str) -> Specification | None:
    if not (name := _NAME.fullmatch(operation)) or int(name[1] or LANES) % LANES:
        return None
    groups, inner, is_group = int(name[1] or LANES) // LANES, name[2], not name[1]
    kind, _, verb = inner.partition("_")
    if kind in manifest.fields and not manifest.has_script(inner):
        maker = PortMaker(manifest, path, kind, groups)
        if verb in ON_ARRAYS and not is_group:
            return ON_ARRAYS[verb](maker)
        if verb == "inv_rows" and not is_group:
            return inverses_of_rows(maker)
        if (move := _MOVE.fullmatch(verb)) and is_group:
            return _move(maker, move[1], int(move[2]))
        if (scan := _SCAN.fullmatch(verb)) and is_group:
            inner = f"{kind}_shared_scan_{scan[2]}"
            single = single_of(path, inner)
            return single and _scan(maker, inner, single, is_shared=scan[1] == "lookup")
        if verb == "inv" and is_group and (single := single_of(path, inner)):
            ports = [maker.lanes("r", "output"), maker.lanes("a", "input")]
            follows = partial(check_shared_inversion, kind, maker.field)
            return replace(batch(maker.field, ports, None, (inner, single)), follows=follows)
    if not (single := single_of(path, inner)):
        return None
    kinds = (
        kind for kind, field in manifest.fields.items() if (field.prime, field.degree) == (single.prime, 1)
    )
    if not (kind := next(kinds, "")) or single.has_counts or single.as_called or single.selects:
        raise NotProved("that operation has no version for many instances")
    maker = PortMaker(manifest, path, kind, groups)
    forms = manifest.json["routines"].get(operation, {}).get("forms", ()) if is_group else ()
    ports = [
        _port(maker, x, is_group, form)
        for x, form in zip_longest(single.arguments, forms[: len(single.arguments)])
    ]
    return _repetition(maker, f"the script {inner}" if manifest.has_script(inner) else inner, single, ports)


def _port(
    maker: PortMaker, argument: SpecifiedArgument, is_group: bool, stated_form: str | None
) -> BatchPort:
    """The manifest states each `BatchPort.form` of a routine that only routines call. Their proofs check each call."""
    if argument.layout or argument.is_big_endian:
        raise NotProved(f"{argument.name} has no form for many instances")
    if stated_form == "shared" or argument.is_constant:
        if argument.role != "input":
            raise NotProved(f"the instances cannot share the output {argument.name}")
        return BatchPort(argument, "shared")
    if stated_form == "lanes" or (is_group and not stated_form and argument.size):
        if argument.words != maker.field.limbs:
            raise NotProved(f"{argument.name} is no element, and so cannot rest in lanes")
        return maker.in_lanes(argument)
    is_verdict = not is_group and not argument.size and argument.role == "output" and argument.bound < 256
    return BatchPort(replace(argument, length=1) if is_verdict else argument, groups=maker.groups)


def _repetition(maker: PortMaker, operation: str, single: Specification, ports: Sequence[BatchPort]) -> Batch:
    """Specifies `single` for many instances. A kernel is compared with `each`, and projection.py judges a routine."""
    fits = all(x.words == maker.field.limbs or (not x.size and x.bound == 1) for x in single.arguments)
    each = for_each_group(ports, single.values) if single.values and fits else None
    plain = replace(batch(maker.field, ports, each, (operation, single)), label=single.label)
    if maker.groups > 1:
        return plain
    return replace(plain, follows=partial(check_each_lane, plain))


def _move(maker: PortMaker, kind: str, count: int) -> Batch:
    """Leaves `count` elements of each instance as they are modulo p, and changes only where they lie."""
    r, a = maker.field.argument("r", "output", count), maker.field.argument("a", "input", count)
    source = (
        BatchPort(a, "shared") if kind == "spread" else BatchPort(a) if kind == "enter" else maker.in_lanes(a)
    )
    ports = [BatchPort(r) if kind == "leave" else maker.in_lanes(r), source]
    return replace(batch(maker.field, ports, lambda _, stored: stored), only_moves=True)


def _scan(maker: PortMaker, operation: str, single: Specification, is_shared: bool) -> Batch:
    """The lowest bit of the index chooses between neighbours, the next between those choices, and so on."""
    assert single.as_called
    entry, table, index = single.as_called.arguments
    if index.bound & index.bound + 1:
        raise NotProved("the number of entries is no power of two")

    def each(residues: Residues, stored: list[Residue]) -> list[Residue]:
        entries = [stored[start : start + entry.parts] for start in range(0, table.parts, entry.parts)]
        for bit in stored[table.parts :]:
            pairs = zip(entries[::2], entries[1::2], strict=True)
            flag = residues.nonzero([bit])
            entries = [[residues.choose(flag, *parts) for parts in zip(*pair, strict=True)] for pair in pairs]
        return entries[0]

    ports = [
        maker.in_lanes(entry),
        BatchPort(table, "shared") if is_shared else maker.in_lanes(table),
        BatchPort(index),
    ]
    return batch(maker.field, ports, each, (operation, single))
