"""Downloads the peers' crates and wheels into the user's cache, once."""

import hashlib
import json
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from ecgen.errors import CheckError, MissingToolError
from ecgen.progress import Report, silent
from ecgen.toolchain.cache import cache_folder
from ecgen.tools import require_tool

_DOWNLOAD_SECONDS = 600


@dataclass(frozen=True)
class Package:
    name: str
    version: str
    sha256: str  # of the published archive


AWS_LC = Package("aws-lc-sys", "0.48.0", "82ec955e13eec806cd038e664fd67b891ed5df90d973b525ce6b61464f0e2563")
BLST_CRATE = Package("blst", "0.3.17", "c20659f9bbee16cbbd2f7393e40ab6309f5a98f76a2eb57a995ec508b72387fe")
IPP_HEADERS = Package(
    "ipp-crypto-include", "2026.2.0", "356e825406c834e31d6490c659494760707064b7bf0fe957fc100e72f0497c51"
)
IPP_ARCHIVES = Package(
    "ipp-crypto-static", "2026.2.0", "b4b952a9435f7aab3d1684822f644d586ce5f6bda874e4bfb8c008ee674ca5c5"
)


def crate_folder(crate: Package, report: Report = silent) -> Path:
    return _unpacked(crate, _vendor, report)


def wheel_folder(wheel: Package, report: Report = silent) -> Path:
    """The wheel's data files, as they would lie in an environment. Nothing of it is installed."""
    return _unpacked(wheel, _download_wheel, report)


def _unpacked(package: Package, download: Callable[[Package, Path], Path], report: Report) -> Path:
    """The package's folder in the cache. A download is moved into place whole, so an interrupted one leaves nothing."""
    folder = cache_folder("peers") / f"{package.name}-{package.version}"
    if folder.is_dir():
        return folder
    report(f"Downloading {package.name} {package.version}")
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            download(package, Path(scratch)).rename(folder)
    except OSError as error:
        if not folder.is_dir():  # else another run was quicker
            raise MissingToolError(
                f"cannot put {package.name} in {folder.parent}: {error.strerror}; "
                "set XDG_CACHE_HOME to a folder that can be written"
            ) from None
    return folder


def _vendor(crate: Package, scratch: Path) -> Path:
    cargo = require_tool("cargo", "cargo (on Debian 12, cargo-web)")
    (scratch / "lib.rs").touch()
    (scratch / "Cargo.toml").write_text(
        '[package]\nname = "peers"\nversion = "0.0.0"\nedition = "2021"\n[lib]\npath = "lib.rs"\n[workspace]\n'
        f'[dependencies]\n{crate.name} = "={crate.version}"\n'
    )
    command = [cargo, "vendor", "--quiet", "--respect-source-config"]
    _run_client("cargo", command, crate, scratch, "cargo 1.85 or later, and its registry")
    folder = scratch / "vendor" / crate.name
    _check_digest("cargo", crate, json.loads((folder / ".cargo-checksum.json").read_text()).get("package"))
    return folder


def _download_wheel(wheel: Package, scratch: Path) -> Path:
    pip = [sys.executable, "-m", "pip", "download", "--quiet", "--no-deps", "--only-binary", ":all:"]
    _run_client("pip", [*pip, f"{wheel.name}=={wheel.version}"], wheel, scratch, "pip, and its registry")
    (archive,) = scratch.glob("*.whl")
    _check_digest("pip", wheel, hashlib.sha256(archive.read_bytes()).hexdigest())
    with zipfile.ZipFile(archive) as files:
        files.extractall(scratch)
    return next(scratch.glob("*.data/data"))


def _run_client(client: str, command: Sequence[str], package: Package, scratch: Path, needs: str) -> None:
    failure = f"{client} could not download {package.name} {package.version}"
    try:
        done = subprocess.run(
            command, cwd=scratch, capture_output=True, text=True, errors="replace", timeout=_DOWNLOAD_SECONDS
        )
    except subprocess.TimeoutExpired:
        raise MissingToolError(f"{failure} within {_DOWNLOAD_SECONDS} s") from None
    if done.returncode:
        raise MissingToolError(f"{failure}: {' '.join(done.stderr.split())[-300:]} (it takes {needs})")


def _check_digest(client: str, package: Package, found: object) -> None:
    if found != package.sha256:
        raise CheckError(
            f"the download of {package.name} {package.version} has the SHA-256 {found}, not {package.sha256}; "
            f"check {client}'s source configuration"
        )
