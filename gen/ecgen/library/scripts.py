"""Loads and checks the user's formula scripts, and adds a function for each."""

from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass
from fractions import Fraction

from ecgen.curve.models import Equation
from ecgen.field.plan import FieldType
from ecgen.formula.graph import Constant, Formula
from ecgen.library.core.model import Library, Section
from ecgen.library.script_contracts import require_fit, script_contract
from ecgen.library.script_functions import add_script_function
from ecgen.script.checking.check import check_as_read
from ecgen.script.load import find_script, load_script
from ecgen.script.model import Script, ScriptSetting
from ecgen.script.report import CheckReport

_LONGEST_DECIMAL_BITS = 8192
_DISPATCH_FUNCTIONS = ("backend", "vector_backend")


@dataclass(frozen=True)
class CheckedScript:
    script: Script
    formula: Formula
    report: CheckReport

    @property
    def file_name(self) -> str:
        """Without the folder, and with nothing that could end a comment."""
        return self.script.name + {"maple": ".mpl", "op3": ".op3", "efd": ""}[self.script.language]


def check_scripts(
    files: Sequence[str],
    defines: Mapping[str, Constant],
    prime: int,
    degree: int,
    non_residue: int | None = None,
    equation: Equation | None = None,
) -> list[CheckedScript]:
    """Loads these scripts, and refuses one whose checks fail. `equation` is that of the library's curve, if any."""
    checked = []
    for script in [
        load_script(find_script(file), defines, ScriptSetting(prime, degree, non_residue)) for file in files
    ]:
        if equation:
            require_fit(script, equation)
        report = check_as_read(script, defines)
        report.raise_if_failed()
        checked.append(CheckedScript(script, script.unrolled(prime), report))
    return checked


def spell_constant(value: Constant) -> str:
    real, imaginary = _spell_fraction(value.real), _spell_fraction(value.imaginary)
    return f"[{real},{imaginary}]" if value.imaginary else real


def _spell_fraction(value: Fraction) -> str:
    """Python refuses to write very long numbers in decimal."""
    parts = value.as_integer_ratio() if value.denominator > 1 else (value.numerator,)
    return "/".join(hex(part) if part.bit_length() > _LONGEST_DECIMAL_BITS else str(part) for part in parts)


def add_scripts(library: Library, scripts: Sequence[CheckedScript], field: FieldType) -> None:
    added = []
    earlier: set[str] = set()
    for checked in scripts:
        formula, name = checked.formula, checked.formula.name
        _refuse_clash(library, checked.script, earlier)
        earlier.add(name)
        library.warnings += checked.report.warnings
        outputs, inputs = (", ".join(map(str, side)) for side in (formula.output_ports, formula.input_ports))
        summary = f"({outputs}) = {checked.file_name} on ({inputs})"
        contract = script_contract(summary, checked.script, checked.report)
        added.append(add_script_function(library.kernels, checked.script, formula, field, summary, contract))
    library.add(Section("Formulas", field.name, tuple(added), "formulas"))


def _refuse_clash(library: Library, script: Script, earlier: Set[str]) -> None:
    """Refuses a script that is named like a script, function or type. emit/clashes.py does the same for macros."""
    taken = {
        "another script": earlier,
        "a function of the library": {
            *_DISPATCH_FUNCTIONS,
            *(function.name for function in library.functions),
        },
        "a type of the library": library.words.keys(),
    }
    for what, names in taken.items():
        if script.name in names:
            raise script.error(
                f"the function {library.name}_{script.name} clashes with {what}; rename the file"
            )
