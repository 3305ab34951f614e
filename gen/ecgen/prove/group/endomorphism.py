"""Checks the formula for the endomorphism psi, which must multiply each point of the group by the eigenvalue.

It is checked to map the curve into itself, to keep the identity, and to take the generator to the right multiple.
A map by polynomials that does the first two is a homomorphism, so it then acts alike on all the generator's multiples.
"""

from ecgen.prove.core.listing import NotProved
from ecgen.prove.core.manifest import StatedFormula
from ecgen.prove.group.curve import constant_of
from ecgen.prove.group.evaluation import Operands
from ecgen.prove.group.forms import AFFINE, CACHED, Coordinates
from ecgen.prove.group.ring import Polynomial


def conjugates(formula: StatedFormula) -> bool:
    return any(operation.startswith("conj") for operation in formula.operations)


def tie_psi(operands: Operands, formula: StatedFormula) -> None:
    group, ring = operands.group, operands.ring
    if any(operation.startswith("select") for operation in formula.operations):
        raise NotProved("a formula with `select` is no map by polynomials")
    x, y, z = operands.x1, operands.y1, operands.z1
    if conjugates(formula):
        left, right = operands.equations[0]
        operands.equations.append((left.conjugate(), right.conjugate()))
        seen = [value.conjugate() for value in (x, y, z)]
    else:
        seen = [x, y, z]  # the operand's coordinates, as the image depends on them
    form = CACHED if group.is_edwards else AFFINE

    def image(point: Coordinates, scale: Polynomial) -> Coordinates:
        return operands.run(formula, form.write(point[0], point[1], scale, operands.b), form.length)[0]

    if group.is_edwards:
        _check_edwards(operands, image((x, y), z), seen)
        fixed_x, fixed_y, fixed_z = form.read(image((operands.zero, operands.one), z))
        if fixed_x or fixed_y != fixed_z:
            raise NotProved("it does not keep the identity")
    else:
        _check_weierstrass(operands, image((x, y), z), seen)
    wanted = group.curve.multiple(group.eigenvalue % group.order, group.generator)
    *own, scale = form.read(image([constant_of(ring, value) for value in group.generator], operands.one))
    if not wanted or not scale or own != [constant_of(ring, value) * scale for value in wanted]:
        raise NotProved("it does not take the generator to the multiple that the manifest states")


def _check_weierstrass(operands: Operands, image: Coordinates, seen: Coordinates) -> None:
    """psi must scale x and y by constants. That keeps the identity, and commutes with a twist (weierstrass.py)."""
    factors = [value.divided_by(coordinate) for value, coordinate in zip(image, seen, strict=False)]
    left, right = operands.group.equation(*image)
    if not all(factor and factor.is_constant for factor in factors) or not operands.are_equal(
        [left], [right]
    ):
        raise NotProved("it is not shown to scale the curve onto itself")


def _check_edwards(operands: Operands, image: Coordinates, seen: Coordinates) -> None:
    (x, y, z), twice_dt, d = CACHED.read(image), image[3], operands.b
    left = [(operands.a * x * x + y * y) * z * z, twice_dt * z]
    right = [z**4 + d * (x * y) ** 2, d * x * y * 2]
    is_of_one_point = all(value.variables() <= (seen[0] * seen[1] * seen[2]).variables() for value in image)
    if not is_of_one_point or not operands.are_equal(left, right):
        raise NotProved("it is not shown to map the curve into itself")
    if not _is_homogeneous(image):
        raise NotProved("its result depends on the scale of its operand")
    # The image of a point of odd order is affine, so Z can be 0 there only if Y is too. Such a point's y is not -1.
    operands.nonzero = [seen[1] + 1]
    rest_of_y, rest_of_z = (operands.without_nonzero_factors(value).without_units()[1] for value in (y, z))
    if not any(rest.is_unit for rest in (rest_of_y, rest_of_z, rest_of_y - rest_of_z)):
        raise NotProved("its Z is not shown to differ from 0")


def _is_homogeneous(image: Coordinates) -> bool:
    """Whether all its coordinates have one power of the scale as a factor, and no other trace of it."""
    if not all(image):
        return False
    scale = image[0].without_units()[0].reciprocal()
    return not any((value * scale).variables() & scale.ring.units for value in image)
