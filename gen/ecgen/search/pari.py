"""Runs PARI/GP, which does all the point counting."""

import json
import subprocess
import threading

from ecgen.curve.maps import weierstrass_form
from ecgen.curve.models import Equation
from ecgen.errors import EcgenError
from ecgen.tools import require_tool

# One thread, since the search runs one gp per core. The stack grows on demand, silently.
_OPTIONS = ("-q", "-f", "-s", "32M", "-D", "parisizemax=4G", "-D", "nbthreads=1", "-D", "debugmem=0")
# Up to here, gp computes the few modular polynomials that it needs about as fast as it would read them.
_BITS_WITHOUT_SEADATA = 64


class GpError(EcgenError):
    """gp stopped without an answer."""


class Gp:
    """Runs gp, as a fresh process for each `evaluate`. `stop` ends the processes that other threads are waiting for."""

    def __init__(self) -> None:
        self._program = require_tool("gp", "pari-gp pari-seadata")
        self._lock = threading.Lock()
        self._running: set[subprocess.Popen[str]] = set()
        self._stopped = False

    def evaluate(self, expression: str, definitions: str = "") -> list[int]:
        """The value of an expression that gives a vector of integers."""
        pipe = subprocess.PIPE
        with self._lock:
            if self._stopped:
                raise GpError("gp was stopped")
            process = subprocess.Popen(
                [self._program, *_OPTIONS], stdin=pipe, stdout=pipe, stderr=pipe, text=True
            )
            self._running.add(process)
        try:
            output, errors = process.communicate(f'{definitions}\nprint("answer ", {expression})\n')
        finally:
            process.kill()
            process.wait()
            with self._lock:
                self._running.remove(process)
        # gp carries on after an error and exits with 0, so only the answer itself shows success.
        if process.returncode or not output.startswith("answer ["):
            cause = " ".join(errors.replace("***", "").split())[-300:] or f"exit status {process.returncode}"
            raise GpError(f"gp failed: {cause}")
        return [int(value) for value in json.loads(output.removeprefix("answer "))]

    def stop(self) -> None:
        with self._lock:
            self._stopped = True
            for process in self._running:
                process.kill()


def seadata_warning(field_size: int) -> str | None:
    if field_size.bit_length() <= _BITS_WITHOUT_SEADATA:
        return None
    if Gp().evaluate("[iferr(ellmodulareqn(3); 1, E, 0)]") == [1]:
        return None
    return "counting points is slow without PARI's tables; on Debian or Ubuntu: apt-get install pari-seadata"


def count_points(equation: Equation) -> int:
    curve, field = weierstrass_form(equation), equation.field
    if field.degree == 1:
        return Gp().evaluate(f"[ellcard(ellinit([{curve.a}, {curve.b}], {field.prime}))]")[0]
    a, b = (f"{value.real} + {value.imaginary}*i" for value in (curve.a, curve.b))
    unit = f"i = ffgen(Mod(1, {field.prime})*('t^2 - ({field.i_squared})));"
    return Gp().evaluate(f"[ellcard(ellinit([{a}, {b}]))]", unit)[0]
