"""Times the products of several fields in one run."""

from collections.abc import Sequence
from dataclasses import dataclass

from ecgen.library.options import Options
from ecgen.measure.candidates import function_candidates
from ecgen.measure.harness import Measurement, open_harness
from ecgen.measure.statistics import Timing
from ecgen.measure.subject import generated_subject, timed_request
from ecgen.progress import Report, silent


@dataclass(frozen=True)
class ProductTiming:
    name: str
    latency: Timing
    throughput: Timing


def time_products(
    libraries: Sequence[Options | str], path: str | None = None, seconds: float = 1.0, report: Report = silent
) -> tuple[list[ProductTiming], Measurement]:
    """Times the product of each library; a string is a prime. With `ext=2` the product is that of F_{p^2}.

    `statistics.ratio` compares two of the timings.
    """
    with open_harness(report) as harness:
        timed = []
        for library in libraries:
            options = Options(prime=library) if isinstance(library, str) else library
            request = timed_request(options, path)
            product = f"{request.field.name}_mul"
            subject = generated_subject(harness, request, path, [product])
            timed.append((subject.label, function_candidates(harness, subject, [product])[product]))
        measurement = harness.measure([loop for _, modes in timed for loop in modes.values()], seconds)
    timings = [
        ProductTiming(name, measurement[modes["latency"]], measurement[modes["throughput"]])
        for name, modes in timed
    ]
    return timings, measurement
