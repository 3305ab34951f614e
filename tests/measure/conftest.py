from collections.abc import Iterator

import pytest

from ecgen.measure.harness import Harness, open_harness


@pytest.fixture(scope="session")
def harness() -> Iterator[Harness]:
    with open_harness() as built:
        yield built
