"""What every format yields."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Document:
    """The keys and values of a curve file. `places` has file:line:column by key if known, and the file under ""."""

    values: Mapping[str, Any]
    places: Mapping[str, str]
    may_omit_cofactor: bool = False  # SEC 1 allows it, where the order is so large that only one fits
