import pytest

from ecgen.compile.fields import plan_field
from ecgen.field.plan import FieldType
from ecgen.formula.choices import Choices
from ecgen.library.dependencies import count_dependencies
from ecgen.script.cost import cost_of, dependencies_as_written
from ecgen.script.load import load_text


@pytest.mark.parametrize(
    ("text", "cost", "as_written"),
    [
        ("out := x;", "0", 0),
        ("out := x^5*y;", "2M+2S", 3),
        ("out := a - 2*b;", "1DblSub", 0),
        ("t := 2*b; out := a - t;", "1Sub+1Mul2", 1),
        ("Xout := a - b; Yout := Xout - c*2;", "1SubDblSub", 0),
        ("c := x^2; t := a - 2*b; out := t - c;", "1S+1Sub+1DblSub", 0),
        ("Xout := a - 2*b; Yout := Xout - c;", "1Sub+1DblSub", 1),
        ("Xout := -a; Yout := b/2; Zout := 12*c; Tout := 3*d;", "1Mul3+1Mul12+1Div2+1Neg", 0),
        ("out := select(c, 121666*a, conj(a));", "1MulC+1Conj+1Select", 1),
    ],
)
def test_cost_and_dependencies(text: str, cost: str, as_written: int) -> None:
    formula = load_text(text).formula()
    assert str(cost_of(formula)) == cost
    assert dependencies_as_written(formula) == as_written


@pytest.mark.parametrize(
    ("text", "counts"),
    [
        ("Xout := x^2*x; Yout := y^2*y;", (2, 0)),
        ("out := x; to 50 do out := out^2*y; end do;", (50, 50)),
    ],
)
def test_dependencies_as_written_and_as_compiled(text: str, counts: tuple[int, int]) -> None:
    found = count_dependencies(
        load_text(text).unrolled(), FieldType("fe", plan_field(2**256 - 189)), Choices()
    )
    assert (found.as_written, found.as_compiled) == counts
