"""What each constant of the C file must be, by its name. A value is computed only if the file has that constant."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial, reduce

from ecgen.prove.core.listing import NotProved
from ecgen.prove.core.manifest import Json, StatedField, StatedLibrary
from ecgen.prove.group.affine import FieldNumber, Point
from ecgen.prove.group.curve import Group
from ecgen.prove.inversion.updates import divisor, gain

Check = Callable[[list[int]], bool]  # of a constant's words
Key = tuple[str, str]  # the field of its type, or "" for any type, and its name


def _integer(words: list[int]) -> int:
    return sum(word << 64 * i for i, word in enumerate(words))


def stored_words(numbers: Iterable[FieldNumber]) -> list[int]:
    return [
        part * number.field.montgomery_r % number.field.prime >> 64 * i & (1 << 64) - 1
        for number in numbers
        for part in (number.real, number.imaginary)[: number.field.degree]
        for i in range(number.field.limbs)
    ]


def _holds(make: Callable[[], Iterable[FieldNumber]]) -> Check:
    return lambda words: words == stored_words(make())


def _is(*numbers: FieldNumber) -> Check:
    return _holds(lambda: numbers)


def _is_integer(value: int) -> Check:
    return lambda words: _integer(words) == value


def checks_of(manifest: StatedLibrary) -> dict[Key, Check]:
    checks = {key: check for name, field in manifest.fields.items() for key, check in _of_field(name, field)}
    if field := manifest.curve_field:
        curve = manifest.json["curve"]
        of_model = _of_ladder if curve["model"] == "montgomery" else _of_points
        checks |= {("", name): check for name, check in of_model(curve, field)}
    return checks


def _of_field(name: str, field: StatedField) -> Iterator[tuple[Key, Check]]:
    number, p = FieldNumber(field, 0).like, field.prime
    yield (name, f"{name}_zero"), lambda words: not any(words)
    yield (name, f"{name}_one"), lambda words: _integer(words) == field.montgomery_r % p
    if field.degree == 2:
        base = name.removesuffix("2")
        for constant, power in (("i_squared", 1), ("over_i_squared", -1)):
            yield (base, constant), _is_integer(pow(field.i_squared, power, p) * field.montgomery_r % p)
        return
    yield ("", f"{name}_modulus"), _is_integer(p)
    yield (name, "weight_of_upper_half"), _is(number(256**field.part_bytes))
    yield (name, "weight_of_piece"), _is(number(1 << 64 * field.limbs))
    # inv_vartime runs a batch of divsteps for each 42 bits of p, and then as many more as it needs.
    yield (name, "further_batch"), _is(number(pow(gain(field), -1, p)))
    yield (
        (name, "first_e"),
        _is(number(field.montgomery_r * divisor(field) * pow(gain(field), -(p.bit_length() // 42), p))),
    )
    yield (name, "root_of_unity"), partial(_has_the_order_of_the_twos, field)


def _has_the_order_of_the_twos(field: StatedField, words: list[int]) -> bool:
    p, stored = field.prime, _integer(words)
    twos = (p - 1) & (1 - p)  # the largest power of two that divides p - 1
    return stored < p and pow(stored * pow(field.montgomery_r, -1, p), twos // 2, p) == p - 1


def _entries(group: Group, points: Iterable[Point]) -> Iterator[FieldNumber]:
    """The points as a table holds them: x and y, or on an Edwards curve y - x, y + x and 2dxy."""
    for point in points:
        if point is None:
            raise NotProved("an entry would be the identity")
        x, y = point
        yield from (y - x, y + x, x.like(2) * group.curve.b * x * y) if group.curve.is_edwards else point


def _has_order(group: Group, words: list[int]) -> bool:
    return _integer(words) == group.order and group.has_generator


def _comb(group: Group, shape: Json) -> Iterator[FieldNumber]:
    """The entries of the comb's tables. Entry u of table j is 2^(j rounds) G times a sum of powers 2^(m columns).

    In a signed comb every power is added or subtracted, by the bits of u. An older library's comb adds 1, and
    2^((m + 1) columns) for each bit m of u.
    """
    if not group.has_generator:
        raise NotProved("the generator does not have the order that the manifest states")
    columns, rounds = shape["additions"] + 1, shape["doublings"] + 1  # see `Comb` in curve/plans.py
    powers: list[Point] = [group.generator]
    for _ in range((shape["tables"] - 1) * rounds + (shape["teeth"] - 1) * columns):
        powers.append(group.curve.add(powers[-1], powers[-1]))
    for first in range(0, shape["tables"] * rounds, rounds):
        rows = powers[first::columns][: shape["teeth"]]
        table, steps = rows[:1], rows[1:]
        if shape.get("is_signed"):
            table = [reduce(group.curve.add, map(group.curve.negative, rows[:-1]), rows[-1])]
            steps = [group.curve.add(row, row) for row in rows[:-1]]
        for step in steps:
            table += [group.curve.add(entry, step) for entry in table]
        yield from _entries(group, table)


def _odd_multiples(group: Group, largest: int, parts: int) -> Iterator[FieldNumber]:
    """The entries of the variable-time tables: table j has the odd multiples of lambda^j G, up to the `largest`."""
    for part in range(parts):
        table = [group.curve.multiple(pow(group.eigenvalue, part, group.order), group.generator)]
        twice = group.curve.add(table[0], table[0])
        for _ in range(largest // 2):
            table.append(group.curve.add(table[-1], twice))
        yield from _entries(group, table)


def _of_points(curve: Json, field: StatedField) -> Iterator[tuple[str, Check]]:
    group, parts = Group.read(curve, field), curve.get("endomorphism", {}).get("dimension", 1)
    for letter, coefficient in curve["coefficients"].items():
        yield f"curve_{letter}", _is(FieldNumber.read(field, coefficient))
    yield "twice_d", _is(group.curve.b + group.curve.b)
    yield "xy", _is(*group.generator)
    yield "group_order", partial(_has_order, group)
    yield "cofactor_inverse", _is_integer(pow(curve["cofactor"], -1, group.order))
    yield "comb_table", _holds(partial(_comb, group, curve["comb"]))
    yield (
        "generator_multiples",
        _holds(partial(_odd_multiples, group, curve["naf"]["largest_base_digit"], parts)),
    )


def _of_ladder(curve: Json, field: StatedField) -> Iterator[tuple[str, Check]]:
    """The constants of a Montgomery curve. Its comb lies on an Edwards form, which must have the same A and base u."""
    u = FieldNumber.read(field, [curve["dh"]["base_u"]])
    yield "base_u", lambda octets: int.from_bytes(octets, "little") % field.prime == u.real
    if "comb" in curve:
        group, one = Group.read(curve, field), u.like(1)
        a, d, y = group.curve.a, group.curve.b, group.generator[1]
        sign = u.like(-1 if curve["comb"]["edwards"]["flipped"] else 1)
        big_a = FieldNumber.read(field, curve["coefficients"]["A"])
        if sign * big_a * (a - d) != u.like(2) * (a + d) or sign * u * (one - y) != one + y:
            raise NotProved("the comb's Edwards curve is no form of this curve and base point")
        yield "group_order", partial(_has_order, group)
        yield "comb_table", _holds(partial(_comb, group, curve["comb"]))
