"""Every choice that changes the code but not its result. The defaults are deterministic."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Choices:
    product: Literal["auto", "comba", "mulx"] = "auto"
    schedule: Literal["auto", "as-written"] = "auto"
    fuse: Literal["auto", "always", "never"] = "auto"
    extension_product: Literal["auto", "karatsuba", "schoolbook"] = "auto"

    def uses_karatsuba(self, limbs: int) -> bool:
        """Karatsuba trades a product for five additions, which pays from three limbs on."""
        return limbs >= 3 if self.extension_product == "auto" else self.extension_product == "karatsuba"
