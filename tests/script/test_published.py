"""Longa and Gebotys' scripts and the Explicit-Formulas Database, unchanged."""

import operator
import random
import re
from collections import defaultdict

import pytest

from ecgen.errors import InputError
from ecgen.script.checking.check import check_script
from ecgen.script.cost import dependencies_as_written
from ecgen.script.load import load_script
from support.scripts import PRIME, published, run_formula


@pytest.mark.parametrize(
    ("stem", "cost", "dependencies", "verdict"),
    [
        ("jac_dbl", "4M+4S+1Add+3Sub+1DblSub+1Mul3+1Div2", 5, "exact"),
        ("jac_4dbl", "16M+16S+4Add+12Sub+4DblSub+4Mul3+4Div2", 5, "probabilistic"),
        ("jac_mdbladd", "13M+5S+1Add+7Sub+2DblSub+1Mul2", 5, "exact"),
        ("jac_dbladd", "16M+5S+1Add+7Sub+2DblSub+1Mul2", 3, "exact"),
        ("ted_dbl", "4M+3S+1Add+1SubDblSub+1Mul2+1Neg", 0, "exact"),
        ("ted_dbladd", "12M+3S+4Add+3Sub+1SubDblSub+1Mul2", 0, "exact"),
    ],
)
def test_the_papers_figures(stem: str, cost: str, dependencies: int, verdict: str) -> None:
    script = load_script(published("longa-gebotys") / f"{stem}.mpl")
    report = check_script(script)
    assert (report.verdict, str(report.cost)) == (verdict, cost)
    assert dependencies_as_written(script.unrolled()) == dependencies


@pytest.mark.parametrize("prime", [None, 5, PRIME])
def test_the_misprinted_doublings_fail(prime: int | None) -> None:
    report = check_script(load_script(published("longa-gebotys") / "jac_4dbl_as_printed.mpl"), prime)
    assert [failure.outputs[0] for failure in report.failures] == ["Xout", "Yout"]


def run_three_operand(text: str, values: dict[str, int]) -> None:
    operators = {"+": operator.add, "-": operator.sub, "*": operator.mul, "^": operator.pow, "": operator.add}
    for target, left, sign, right in re.findall(r"(\w+) = (\w*)([-+*^]?)(\w*)", text):
        a, b = (values[word] if word[:1].isalpha() else int(word or 0) for word in (left, right))
        values[target] = operators[sign](a, b) % PRIME


def test_every_database_formula_computes_what_its_lines_say() -> None:
    rng = random.Random(3)
    paths = sorted(published("efd").rglob("*.op3"))
    assert paths
    for path in paths:
        script = load_script(path)
        if path.parent.name == "scaling":
            with pytest.raises(InputError, match="inversion"):
                script.formula()
            continue
        inputs = {name: rng.randrange(PRIME) for name in script.inputs}
        values = defaultdict(int, inputs)
        run_three_operand(path.read_text(), values)
        assert run_formula(script.formula(PRIME), inputs) == {name: values[name] for name in script.outputs}
        assert ("T3" in script.outputs) == ("twisted" in path.parts)
