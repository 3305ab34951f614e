"""Inputs at the edges for a library's batches, with the answers of Python's integers and the textbook group law."""

import itertools
import random

from support.batches import Subject
from support.libraries import Elements
from support.reference import Number
from support.routine_mutants import x_only_multiple

POOL = 23  # shares no factor with a group's size
OPERATIONS = {"add": lambda a, b: a + b, "sub": lambda a, b: a - b, "mul": lambda a, b: a * b}


def inverse(x):
    norm = (x * x.conj()).parts[0]
    return x.conj() / norm if norm else x


def array_subjects(manifest, kind, counts):
    elements, rng = Elements(manifest, kind), random.Random(1)
    p, degree = elements.prime, elements.degree

    def pool():
        ends = [
            elements.holding([end] * degree) for end in (0, elements.bound, elements.bound // p * p, p - 1)
        ]
        stored = [*ends, *(elements.edge(rng) for _ in range(POOL - len(ends)))]
        rng.shuffle(stored)
        return [bytes(x) for x in stored], [Number(p, elements.value(x)) for x in stored]

    def stored(numbers):
        return [bytes(elements.of(*x.parts)) for x in numbers]

    (a, x), (b, y) = pool(), pool()
    a[0] = b[0] = bytes(elements.holding([elements.bound] * degree))
    x[0] = y[0] = Number(p, elements.value(a[0]))
    long = (*counts, 63, 64, 65, 127, 200)
    products = itertools.islice(itertools.cycle(map(OPERATIONS["mul"], x, y)), max(long))
    sums = stored(itertools.accumulate(products, initial=x[0] * 0))
    return [
        *(
            Subject(f"{kind}_batch_{name}", [stored(map(f, x, y)), a, b], counts)
            for name, f in OPERATIONS.items()
        ),
        Subject(f"{kind}_batch_sqr", [stored(z * z for z in x), a], counts),
        Subject(f"{kind}_batch_scale", [stored(z * y[0] for z in x), a, b[:1]], counts),
        Subject(f"{kind}_dot", [sums, a, b], long),
        Subject(f"{kind}_batch_inv", [stored(map(inverse, x)), a], (*counts[::8], 129, 143, 200, 1450)),
    ]


def little(value, size):
    return value.to_bytes(size, "little")


def ladder_subjects(law, manifest, counts):
    p, a, rng = law.p, law.a2, random.Random(law.p)
    size, settings = manifest["plan"]["fe"]["bytes"], manifest["curve"]["dh"]
    low, top, base = settings["clamp_low_bits"], settings["clamp_top_bit"], int(settings["base_u"], 0)
    given = [0, 1, p - 1, p, p + 1, 256**size - 1, base, *(rng.getrandbits(8 * size) for _ in range(4))]
    secrets = [rng.getrandbits(8 * size) for _ in given[2:]] + [0, 256**size - 1]

    def exchange(k, u):
        return little(x_only_multiple(k % 2**top >> low << low | 2**top, u % 2 ** p.bit_length(), a, p), size)

    shared, keys = [*map(exchange, secrets, given)], [exchange(k, base) for k in secrets]
    secrets, given = ([little(x, size) for x in values] for values in (secrets, given))
    return [
        Subject("batch_dh", [shared, [bytes([any(x)]) for x in shared], secrets, given], counts),
        Subject("batch_dh_public", [keys, secrets], counts),
    ]


def point_subjects(law, order, cofactor, g, manifest, counts):
    rng = random.Random(law.p)
    elements, scalars, p = Elements(manifest), Elements(manifest, "scalar"), law.p
    size, k_size = (manifest["plan"][kind]["bytes"] for kind in ("fe", "scalar"))

    def encoded(xy):
        return b"".join(little(value, size) for value in xy or (0, 0))

    def stored(xy):
        z = rng.randrange(1, p)
        weights = (z, z) if law.identity else (z * z, z**3)
        coordinates = (xy[0] * weights[0], xy[1] * weights[1], z) if xy else (1, 1, 0)
        return b"".join(bytes(elements.of(value)) for value in coordinates)

    ks = [0, 1, 2, order - 1, order - 2, order - 30, 30, *(rng.randrange(order) for _ in range(4))]
    points = [law.multiply(k, g) for k in ks]
    peer = points[-1]
    exchanges = [(k, peer, law.multiply(cofactor * k, peer)) for k in ks]
    exchanges[7:7] = [(order, peer, None), (5, (peer[0], (peer[1] + 1) % p), None)]
    unreduced = [(peer[0] + p, peer[1]), (peer[0], peer[1] + p)]
    exchanges += [(5, xy, None) for xy in unreduced if max(xy) < 256**size]
    results = [None if result == law.identity else result for *_, result in exchanges]
    exchange = [
        [*map(encoded, results)],
        [bytes([result is not None]) for result in results],
        [little(k, k_size) for k, *_ in exchanges],
        [encoded(xy) for _, xy, _ in exchanges],
    ]
    encodings = [[*map(encoded, points)], [bytes([xy is not None]) for xy in points], [*map(stored, points)]]
    return [
        Subject("batch_ecdh", exchange, counts),
        Subject("point_batch_mul_base_scalar", [encodings[2], [bytes(scalars.of(k)) for k in ks]], counts),
        Subject("point_batch_to_bytes", encodings, (*counts, 64, 65, 130)),
    ]
