"""`make demo` installs the pinned versions with whichever Python the user has."""

import tomllib
from importlib.metadata import distributions

from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name

from support.libraries import ROOT


def test_the_pinned_versions_install_on_the_oldest_python():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    oldest = project["requires-python"].removeprefix(">=")
    lines = (ROOT / "constraints.txt").read_text().splitlines()
    pins = {canonicalize_name(pin.name): pin.specifier for pin in map(Requirement, lines[1:])}
    needs = {
        name: SpecifierSet(installed.metadata.get("Requires-Python", ""))
        for installed in distributions()
        if (name := canonicalize_name(installed.name)) in pins and installed.version in pins[name]
    }
    assert needs
    assert not {name: pythons for name, pythons in needs.items() if oldest not in pythons}
