"""A generated directory, as its manifest describes it to those who build and call the library."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from ecgen.errors import InputError
from ecgen.library.core.api import Function
from ecgen.library.options.naming import check_name
from ecgen.manifest.file import read_manifest, reading_manifest
from ecgen.manifest.model import Manifest
from ecgen.targets.core.vectors import VectorTarget
from ecgen.targets.registry import BY_NAME, VECTOR_TARGETS
from ecgen.toolchain.host import runs_here


@dataclass(frozen=True)
class Directory:
    path: Path
    manifest: Manifest
    name: str
    paths: tuple[str, ...]  # its scalar implementations, such as adx or c, the best first
    vector_paths: tuple[str, ...]  # the vector paths that it has code for, the best last
    words: Mapping[str, int]  # the size of each C type
    order: int | None
    functions: Mapping[str, Function]  # by name, without the prefix
    # With --only, a valid value for each function's input pointers, as the library may have no way to make one.
    examples: Mapping[str, Mapping[str, bytes]] | None

    def require_path(self, path: str) -> None:
        if path in self.vector_paths:
            return
        if isinstance(BY_NAME.get(path), VectorTarget):
            raise InputError(f"{self.name} has no {path} code; `ecgen explain` says which functions take it")
        if path not in self.paths:
            raise InputError(
                f"{self.name} has no {path} path, only {', '.join(self.paths)}; generate it with --target {path} too"
            )

    def vector_paths_here(self) -> list[str]:
        """The library's vector paths that this machine runs. `N_vector_backend` names the last."""
        return [
            target.name for target in VECTOR_TARGETS if target.name in self.vector_paths and runs_here(target)
        ]

    def path_here(self) -> str:
        """The scalar path that the library takes on this machine, which `N_backend` names."""
        for path in self.paths:
            if path in BY_NAME and runs_here(BY_NAME[path]):
                return path
        raise InputError(
            f"this processor runs none of {self.name}'s paths ({', '.join(self.paths)}); "
            "generate it with --target c too"
        )


def read_directory(path: Path) -> Directory:
    manifest = read_manifest(path)
    check_name(manifest.name)
    records = {
        symbol.removeprefix(f"{manifest.name}_"): record for symbol, record in manifest.functions.items()
    }
    with reading_manifest(path):
        examples = {
            name: {argument: bytes.fromhex(text) for argument, text in (record.example or {}).items()}
            for name, record in records.items()
        }
    return Directory(
        path=path,
        manifest=manifest,
        name=manifest.name,
        paths=tuple(manifest.paths),
        vector_paths=tuple(manifest.vector_paths),
        words={kind: field.limbs * field.degree for kind, field in manifest.plan.items()} | manifest.words,
        order=int(manifest.curve.order, 0) if manifest.curve else None,
        functions={
            name: Function(name, record.arguments, record.contract, record.returns, counts=record.counts)
            for name, record in records.items()
        },
        examples=examples if "only" in manifest.arguments else None,
    )
