"""Imports run one way: among the layers, among all folders, and among modules."""

import ast
import re
from collections import Counter, defaultdict
from graphlib import CycleError, TopologicalSorter

import pytest

from support.libraries import ROOT

PACKAGE = ROOT / "gen" / "ecgen"
LAYERS = [
    "cli",
    "search",
    "measure",
    "audit",
    "toolchain",
    "emit",
    "manifest",
    "library",
    "curve",
    "prove",
    "compile",
    "targets",
    "machine",
    "routine",
    "lanes",
    "limb",
    "script",
    "statements",
    "formula",
    "field",
]


def imports_of(package):
    """Pairs of files, the importer first. Imports inside functions and behind TYPE_CHECKING count too."""

    def file_of(name):
        path = package.parent.joinpath(*name.split("."))
        return next((file for file in (path / "__init__.py", path.with_suffix(".py")) if file.exists()), None)

    pairs = set()
    for file in package.rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_text())):
            if isinstance(node, ast.ImportFrom):
                assert not node.level, f"{file} has a relative import"
                found = [
                    file_of(f"{node.module}.{alias.name}") or file_of(node.module) for alias in node.names
                ]
            else:
                found = [file_of(alias.name) for alias in node.names] if isinstance(node, ast.Import) else []
            pairs |= {(file.relative_to(package), other.relative_to(package)) for other in found if other}
    return pairs


def module_of(file):
    return str(file)


def folder_of(file):
    """A file at the top stands for itself, as some of those are above every layer and some below."""
    return str(file.parent) if file.parent.name else str(file)


def circle(pairs, node_of):
    graph = defaultdict(set)
    for importer, imported in sorted(pairs):
        if node_of(importer) != node_of(imported):
            graph[node_of(imported)].add(node_of(importer))
    try:
        TopologicalSorter(graph).prepare()
    except CycleError as error:
        return " imports ".join(error.args[1])
    return None


@pytest.fixture(scope="module")
def imports():
    return imports_of(PACKAGE)


def test_a_layer_imports_only_those_below_it(imports):
    assert {path.parent.name for path in PACKAGE.glob("*/__init__.py")} == set(LAYERS)
    upwards = [
        f"{importer} imports {imported}"
        for importer, imported in imports
        if importer.parts[0] in LAYERS and imported.parts[0] in LAYERS[: LAYERS.index(importer.parts[0])]
    ]
    assert not upwards


@pytest.mark.parametrize("node_of", [module_of, folder_of])
def test_imports_make_no_circle(imports, node_of):
    assert circle(imports, node_of) is None


def test_hidden_circles_are_found(tmp_path):
    package = tmp_path / "ecgen"
    (package / "outer" / "inner").mkdir(parents=True)
    (package / "outer" / "a.py").write_text("from ecgen.outer.inner import b")
    (package / "outer" / "c.py").write_text("")
    (package / "outer" / "inner" / "b.py").write_text("def late():\n    import ecgen.outer.c")
    assert circle(imports_of(package), folder_of) and not circle(imports_of(package), module_of)
    (package / "outer" / "c.py").write_text("if TYPE_CHECKING:\n    from ecgen.outer.a import A")
    assert circle(imports_of(package), module_of)


MACHINE_FREE = (
    "field",
    "formula",
    "script",
    "statements",
    "curve",
    "limb",
    "lanes",
    "routine",
    "machine",
    "compile",
    "library",
    "emit",
)
OF_ONE_MACHINE = re.compile(
    r"""\b(adx|x64|x86|x86_64|avx2|ifma|aarch64|r[abcd]x|r[sd]i|r[sb]p|r1[0-5]|[xy]mm\d*
    |mulx|ad[co]x|adc|sbb|imul|cmovn?[cz]|shld|umulh|vpmuldq|vpmadd52\w*)\b""",
    re.VERBOSE | re.IGNORECASE,
)


def test_only_targets_name_a_path_a_register_or_an_instruction():
    """Comments and strings count too."""
    assert OF_ONE_MACHINE.search('style.multiplier == "mulx"') and OF_ONE_MACHINE.search(
        "from ecgen.targets.x86"
    )
    found = [
        f"{path.relative_to(ROOT)}:{number}: {line.strip()}"
        for layer in MACHINE_FREE
        for path in (PACKAGE / layer).rglob("*.py")
        for number, line in enumerate(path.read_text().splitlines(), 1)
        if OF_ONE_MACHINE.search(line)
    ]
    assert not found, "\n".join(found)


def test_no_two_classes_share_a_name():
    """Users' own timing adapters import a second `Field`, so that one stays."""
    texts = (file.read_text() for file in PACKAGE.rglob("*.py"))
    counts = Counter(name for text in texts for name in re.findall(r"(?m)^class _?(\w+)", text))
    assert [name for name, count in counts.items() if count > 1] == ["Field"]
