"""Assembles the text of a few kernels, and loads it."""

import ctypes
import subprocess

from support.libraries import scratch


def assemble(text):
    folder = scratch()
    (folder / "k.asm").write_text(text.replace(":function hidden", ":function") + "section .note.GNU-stack\n")
    subprocess.run(["nasm", "-f", "elf64", "k.asm"], cwd=folder, check=True)
    return folder / "k.o"


def load(text):
    target = assemble(text)
    subprocess.run(["cc", "-shared", "-o", target.with_suffix(".so"), target], check=True)
    return ctypes.CDLL(str(target.with_suffix(".so")))
