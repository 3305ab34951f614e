"""The known answers of the package's own test."""

from ecgen.emit.go.api import GoFunction
from ecgen.field.element import Element
from ecgen.library.core.api import Argument
from ecgen.library.core.cases import Value
from ecgen.library.core.model import Library


def rows(library: Library, offered: GoFunction) -> list[str]:
    """One line of the Go test for each known answer of the function.

    It has the inputs, the outputs and the returned value, as little-endian bytes in hexadecimal. A batch's line starts
    with its count.
    """
    arguments, found = offered.function.arguments, []
    passed = [parameter.argument for parameter in offered.parameters]
    for case in offered.function.cases():
        inputs = zip((x for x in arguments if x.is_read), case.inputs, strict=True)
        outputs = zip((x for x in arguments if x.is_result), case.outputs, strict=True)
        items = [_encoded(library, x, value) for x, value in (*inputs, *outputs) if x in passed]
        if offered.form == "batch":
            items.insert(0, _encoded(library, arguments[-1], case.inputs[-1]))
        items.append(bytes([1 if case.returns is None else case.returns]))
        found.append(",".join(item.hex() for item in items))
    return found


def _encoded(library: Library, argument: Argument, value: Value) -> bytes:
    """An element is given as its encoding, and a point as its stored words."""
    if isinstance(value, bytes):
        return value
    if isinstance(value, list):
        return b"".join(_encoded(library, argument, member) for member in value)
    if struct := library.structs.get(argument.kind):
        return b"".join(word.to_bytes(8, "little") for word in struct.store(value))
    assert isinstance(value, Element | tuple | int)
    parts = value.parts if isinstance(value, Element) else value if isinstance(value, tuple) else (value, 0)
    field = library.fields.get(argument.kind)
    if field is None:
        return parts[0].to_bytes(8, "little")
    plan = field.plan
    return b"".join(
        (part % plan.prime).to_bytes(plan.byte_length, "little") for part in parts[: field.degree]
    )
