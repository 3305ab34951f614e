"""Which curves a search tries, by counting up one coefficient, and which it takes. scan.gp tests their orders."""

from dataclasses import dataclass
from pathlib import Path

from ecgen.curve.claims import (
    CurveClaims,
    with_some_generator,
)
from ecgen.curve.models import Edwards, Equation, Montgomery, Weierstrass
from ecgen.curve.parameters import Curve
from ecgen.errors import InputError, excerpt
from ecgen.field.element import Field
from ecgen.field.factoring import known_index, trial_division
from ecgen.field.shape import trailing_zeros

COEFFICIENTS = {"weierstrass": "b", "edwards": "d", "montgomery": "A"}
_MAX_EMBEDDING_INDEX = 100  # SafeCurves: the embedding degree is at least (r-1)/100
_SCAN = Path(__file__).with_name("scan.gp").read_text(encoding="utf-8")


@dataclass(frozen=True)
class Hit:
    """A coefficient whose group orders are as wanted, and its curve's trace over F_p."""

    coefficient: int
    trace: int


@dataclass(frozen=True)
class Rule:
    """The question of a search: which field and model, and whether a negative trace will do."""

    prime: int
    model: str
    extension_degree: int = 1
    any_trace: bool = False

    def __post_init__(self) -> None:
        if self.model not in COEFFICIENTS:
            raise InputError(f"unknown model {excerpt(self.model)}; use {', '.join(COEFFICIENTS)}")
        if self.extension_degree not in (1, 2):
            raise InputError("--ext must be 1 or 2")
        if self.extension_degree == 2 and self.model == "montgomery":
            raise InputError("Montgomery curves are over F_p only; with --ext 2, use weierstrass or edwards")

    @property
    def symbol(self) -> str:
        return COEFFICIENTS[self.model]

    @property
    def step(self) -> int:
        return 4 if self.model == "montgomery" else 1

    def candidates(self, first: int, stop: int) -> range:
        """The coefficients to try in this span. Montgomery's A is 2 mod 4, which makes (A+2)/4 a small integer."""
        return range(first + (2 - first) % self.step, stop, self.step)

    def gp_call(self, first: int, stop: int) -> tuple[str, str]:
        """An expression that gives the first hit in [first, stop), and the definitions it needs."""
        test = "gls_trace" if self.extension_degree == 2 else "twist_secure_trace"
        walk = self.candidates(first, stop)
        return f'scan({test}, "{self.model}", {self.prime}, {walk.start}, {stop}, {walk.step})', _SCAN

    def accepts(self, hit: Hit) -> bool:
        """Whether a coefficient with the right group orders also has a fit trace and a large embedding degree."""
        hit = self.signed(hit)
        if self.extension_degree == 1 and (hit.trace if self._wants_positive_trace else abs(hit.trace)) <= 1:
            return False
        order, _ = self._group(hit)
        size = Field(self.prime, self.extension_degree, non_residue=None).size
        index = known_index(size, order, trial_division(order - 1))
        return order != self.prime and index <= _MAX_EMBEDDING_INDEX

    def curve(self, hit: Hit, name: str) -> Curve:
        """The hit's curve, checked as a user's file would be, so that no worker or checkpoint is trusted."""
        hit = self.signed(hit)
        order, cofactor = self._group(hit)
        return with_some_generator(CurveClaims(name, self._equation(hit.coefficient), order, cofactor))[0]

    @property
    def _wants_positive_trace(self) -> bool:
        return not self.any_trace and self.model != "montgomery" and self.extension_degree == 1

    def signed(self, hit: Hit) -> Hit:
        """The hit with a positive trace, if negating b gives that. Where -1 is no square, -b gives the twist."""
        if (
            self._wants_positive_trace
            and self.model == "weierstrass"
            and self.prime % 4 == 3
            and hit.trace < 0
        ):
            return Hit(-hit.coefficient, -hit.trace)
        return hit

    def _group(self, hit: Hit) -> tuple[int, int]:
        """The order and the cofactor. Over F_{p^2} the curve is the quadratic twist of the one over F_p (GLS)."""
        p = self.prime
        count = p + 1 - hit.trace if self.extension_degree == 1 else (p - 1) ** 2 + hit.trace**2
        return count >> trailing_zeros(count), 1 << trailing_zeros(count)

    def _equation(self, coefficient: int) -> Equation:
        field = Field(self.prime, self.extension_degree, non_residue=None)
        mu = field.non_square if self.extension_degree == 2 else field(1)
        if self.model == "weierstrass":
            return Weierstrass(-3 * mu**2, coefficient * mu**3)
        if self.model == "edwards":
            return Edwards(-mu, coefficient * mu)
        return Montgomery(field(coefficient), field(1))
