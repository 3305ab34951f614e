"""A planned formula: its steps, each with a *bound*, the largest integer that its result may be stored as."""

from dataclasses import dataclass
from typing import Literal

from ecgen.field.plan import FieldPlan


@dataclass(frozen=True)
class Operand:
    """An input of a program, with the largest integer that it may be stored as."""

    name: str
    bound: int


@dataclass(frozen=True)
class Step:
    """One operation on stored values, so constants are in the field's form. R is Montgomery's factor, or else 1.

    - `product`: reads[0] * reads[1] / R.
    - `wide`: the same at double length, not divided by R.
    - `partial`: a product that leaves the end of its reduction to the one step that reads it.
    - `scale`: reads[0] times the integer reads[1].
    - `linear`: (sum of coefficient * read + constant) / 2^halvings. The first `wide_terms` reads are wide.
    - `wide_sum`: a sum of wide reads that stays at double length.
    - `select`: the last read but one if all those before it are 0, else the last.
    """

    kind: Literal["product", "wide", "partial", "scale", "linear", "wide_sum", "select"]
    name: str
    reads: tuple[int, ...]  # positions among the inputs followed by the steps
    bound: int
    reduces: bool = False  # whether meeting the bound takes a reduction that larger bounds would spare
    coefficients: tuple[int, ...] = ()
    constant: int = 0
    halvings: int = 0
    wide_terms: int = 0

    @property
    def multiplies(self) -> bool:
        return self.kind in ("product", "wide", "partial") or self.wide_terms > 0

    def outcome(self, plan: FieldPlan) -> str:
        return {"wide": "double length", "wide_sum": "double length", "partial": "partly reduced"}.get(
            self.kind
        ) or plan.describe(self.bound)

    def describe(self, names: list[str]) -> str:
        """The step as an expression in the names of what it reads."""
        if self.kind == "select":
            return f"select({', '.join(names)})"
        if self.kind not in ("linear", "wide_sum"):
            return f"{names[0]}^2" if self.reads[0] == self.reads[1] else f"{names[0]}*{names[1]}"
        pairs = sorted(zip(self.coefficients, names, strict=True), key=lambda pair: pair[0] < 0)
        parts = [f"{'-' if c < 0 else '+'} {f'{abs(c)}*' if abs(c) != 1 else ''}{name}" for c, name in pairs]
        if self.constant or not parts:
            parts.append("+ a constant")
        text = " ".join(parts).removeprefix("+ ")
        if not self.halvings:
            return text
        return f"({text})/{1 << self.halvings}" if len(parts) > 1 else f"{text}/{1 << self.halvings}"


@dataclass(frozen=True)
class Program:
    """A formula's steps over F_p. Its values are numbered: the inputs first, then each step's result."""

    inputs: tuple[Operand, ...]
    steps: tuple[Step, ...]
    outputs: tuple[int, ...]

    @property
    def values(self) -> tuple[Operand | Step, ...]:
        return (*self.inputs, *self.steps)
