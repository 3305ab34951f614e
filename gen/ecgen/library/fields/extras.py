"""The section of a field's big-endian bytes, reduction from any length, and powers."""

from ecgen.field.plan import FieldType
from ecgen.library.core.api import Argument, Describer, Function
from ecgen.library.core.cases import Case, arbitrary
from ecgen.library.core.model import Section
from ecgen.library.fields.answers import FieldAnswers, encode


def field_extras_section(field: FieldType) -> Section:
    return Section(
        title=f"Big-endian bytes, {'reduction, ' * (field.degree == 1)}and powers of {field.name}",
        type=field.name,
        functions=tuple(_functions(field)),
    )


def _functions(field: FieldType) -> list[Function]:
    kind, size, answers = field.name, field.plan.byte_length * field.degree, _ExtraFieldAnswers(field)
    r, a, n = Argument("r", kind, "output"), Argument("a", kind), Argument("n", "size_t", "count")
    order = "big-endian" if field.degree == 1 else "big-endian, and so with im first"
    given, out = Argument("in", "bytes", length=size), Argument("out", "bytes", "output", size)
    e, any_length = (Argument(name, "bytes", length="n") for name in ("e", "in"))
    function = Describer(answers, f"{kind}_")
    functions = [
        function("from_be_bytes", f"as {kind}_from_bytes, but {order}", r, given, returns="int"),
        function("to_be_bytes", f"as {kind}_to_bytes, but {order}", out, a),
        function(
            "pow", "r = a^e, for a secret e of n bytes; n is public, and 0^0 = 1", r, a, e, n, counts=(size,)
        ),
    ]
    if field.degree == 1:
        contract = f"r = in mod {'the order' if kind == 'scalar' else 'p'}, from n bytes; n is public"
        counts = 2 * size + 2, 2 * answers.chunk
        functions.insert(2, function("reduce_bytes", contract, r, any_length, n, counts=counts))
    return functions


class _ExtraFieldAnswers(FieldAnswers):
    def __init__(self, field: FieldType) -> None:
        super().__init__(field)
        self.chunk = 8 * field.plan.limbs

    def from_be_bytes(self) -> list[Case]:
        cases = zip(self.unreduced, self.from_bytes(), strict=True)
        return [
            Case([b"".join(x.to_bytes(self.size, "big") for x in parts[::-1])], case.outputs, case.returns)
            for parts, case in cases
        ][:7]

    def to_be_bytes(self) -> list[Case]:
        return [Case([a], [encode(a)[::-1]]) for a in self.few]

    def reduce_bytes(self) -> list[Case]:
        numbers = [(0, 0), (256 ** (2 * self.chunk) - 1, 2 * self.chunk)]
        numbers += [(arbitrary("long", 256**n), n) for n in (1, self.chunk, 2 * self.chunk + 3)]
        return [Case([x.to_bytes(n, "little"), n], [x]) for x, n in numbers]

    def pow(self) -> list[Case]:
        zero, a = self.field(0), self.samples[-1]
        powers = [(zero, 0, 0), (zero, 0, 1), (zero, 3, 1), (a, 0xF0, 1), (a, 0xFEDCBA9876543210, 9)]
        return [Case([base, e.to_bytes(n, "little"), n], [base**e]) for base, e, n in powers]
