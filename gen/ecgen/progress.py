"""How a long job tells its caller what it is doing."""

from collections.abc import Callable

Report = Callable[[str], None]


def silent(_news: object) -> None:
    """The report of a caller that shows nothing."""
