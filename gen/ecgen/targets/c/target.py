"""The portable path."""

from ecgen.formula.choices import Choices
from ecgen.limb.core.builder import Style
from ecgen.targets.c.style import PortableStyle
from ecgen.targets.core.base import Target


class _Portable(Target):
    """Formulas call their products: a C compiler takes long over a large function, and makes no better code of it."""

    name = tag = "c"
    forcing_macro = "ECGEN_FORCE_C"

    def style(self, choices: Choices) -> Style:
        return PortableStyle()


PORTABLE = _Portable()
