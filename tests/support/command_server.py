"""Runs `python -m ecgen` in forks of one process, since importing the generator takes longer than most commands.

Each line of standard input asks for a run. The answer is a line with its exit status.
"""

import gc
import importlib
import json
import os
import runpy
import sys


def wait_to_be_a_fork():
    """Returns a request in the fork that is to run it. The server itself never returns."""
    for line in sys.stdin:
        if not (child := os.fork()):
            return json.loads(line)
        print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)
    sys.exit()


def run(arguments, cwd, stdout, stderr):
    for number, file in enumerate((os.devnull, stdout, stderr)):
        os.dup2(opened := os.open(file, os.O_RDWR | os.O_APPEND | os.O_CREAT), number)
        os.close(opened)
    os.chdir(cwd)
    sys.path[0] = cwd  # as `python -m` has it
    sys.argv[1:] = arguments
    runpy.run_module("ecgen", run_name="__main__", alter_sys=True)


if __name__ == "__main__":
    for module in ("ecgen.cli.main", "ecgen.emit.generate"):
        importlib.import_module(module)
    sys.modules["ecgen.parallel"]._usable_cores = lambda: 1  # as in conftest.py
    gc.freeze()
    run(**wait_to_be_a_fork())
