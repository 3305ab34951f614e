"""The kernels that add many pairs of points at once, one pair in each lane, for `point_mul_many_vartime`."""

from dataclasses import dataclass, replace
from fractions import Fraction

from ecgen.curve.models import Edwards, Equation
from ecgen.field.plan import FieldType
from ecgen.formula.copies import side_by_side
from ecgen.formula.graph import Constant, Formula, Port
from ecgen.lanes.instances.ports import LanePort
from ecgen.library.batches.kernels import InstanceMaker, Made
from ecgen.library.batches.resting import conversion
from ecgen.library.core.model import Library
from ecgen.library.fields.functions import formula_of
from ecgen.script.load import load_text

# Adding affine Weierstrass points takes the slope of their chord, (y2 - y1)/run with run = x2 - x1. Montgomery's trick
# inverts all runs at once: _UP multiplies them together, C inverts the product, and _DOWN takes them out again.
_UP = """# inputs: running x1 x2\n# outputs: next saved first run
saved := running; first := x1; run := x2 - x1; next := running*run;"""
_DOWN = """# inputs: running saved first run y1 y2\n# outputs: x y next
inverse := running*saved; next := running*run; slope := (y2 - y1)*inverse;
x := slope^2 - 2*first - run; y := slope*(first - x) - y1;"""
# The unified addition on an Edwards curve, from two cached points (Y - X, Y + X, 2Z, 2dT) to a third.
_CACHED = """# inputs: M1 P1 Z1 T1 M2 P2 Z2 T2\n# outputs: M3 P3 Z3 T3
A := M1*M2; B := P1*P2; C := over_d*(T1*T2); D := Z1*Z2;
E := 2*(B - A); F := D - C; G := D + C; H := 2*(B + A) - a_plus_1*((P1 - M1)*(P2 - M2));
X := E*F; Y := G*H; M3 := Y - X; P3 := Y + X; Z3 := 2*(F*G); T3 := twice_d*(E*H);"""
_SORTING_CYCLES = 40  # modelled, for what C does to one pair


@dataclass(frozen=True)
class PairKernels:
    """On a Weierstrass curve, `made` has the kernels up, down, enter and leave. An Edwards curve needs only one."""

    made: tuple[Made, ...]
    size: int  # how many pairs one call adds
    words: int  # the words that one coordinate takes, for all lanes together
    products: float  # the modelled time of one addition, in scalar products
    form: str  # describes how an element is cut into digits, for `ecgen explain`


def pair_kernels(library: Library, field: FieldType, equation: Equation) -> PairKernels:
    """Raises `Unfit` if the field has no lanes."""
    maker = InstanceMaker(library.kernels, field, library.options.choices)
    made: tuple[Made, ...]
    if isinstance(equation, Edwards):
        size, made = maker.lanes, (_cached_sums(maker, equation),)
        cycles = made[0].cycles
    else:
        size, up, down = _affine_sums(maker)
        made = up, down, conversion(maker, "enter", field.degree), conversion(maker, "leave", field.degree)
        cycles = up.cycles + down.cycles
    products = (cycles / size + _SORTING_CYCLES) / maker.scalar_cycles(formula_of("r = a*b"))
    return PairKernels(
        made, size, field.degree * maker.form.digits * maker.lanes, products, maker.form.description
    )


def _affine_sums(maker: InstanceMaker) -> tuple[int, Made, Made]:
    """Returns how many pairs of points one call takes, and the kernels of `_UP` and `_DOWN`."""
    groups, parts = maker.groups_for(formula_of("r = a*b")), maker.field.degree
    size = groups * maker.lanes
    running, saved = (
        LanePort("running", "both", "lanes", parts),
        LanePort("saved", "input", "lanes", 3 * parts),
    )

    def kernel(way: str, summary: str, formula: Formula, *ports: LanePort) -> Made:
        name = f"batch{size}_{maker.field.name}_chords_{way}"
        ports = tuple(replace(x, groups=groups) for x in ports)
        return maker.make(name, summary, side_by_side(formula, groups), ports)

    def arrays(*names: str) -> list[LanePort]:
        return [LanePort(name, "input", "array", parts) for name in names]

    up = kernel(
        "up",
        "saved = (running, x1, x2 - x1), and running *= x2 - x1",
        _with_lists(_UP, outputs=(1, 3), inputs=(1, 1, 1)),
        *(running, replace(saved, role="output"), *arrays("x1", "x2")),
    )
    down = kernel(
        "down",
        "sums = (x1, y1) + (x2, y2), if running*saved[0] = 1/(x2 - x1); and running *= x2 - x1",
        _with_lists(_DOWN, outputs=(2, 1), inputs=(1, 3, 1, 1)),
        *(
            LanePort("sums", "output", "array", 2 * parts, is_canonical=True),
            running,
            saved,
            *arrays("y1", "y2"),
        ),
    )
    return size, up, down


def _with_lists(text: str, outputs: tuple[int, ...], inputs: tuple[int, ...]) -> Formula:
    """Joins neighbouring arguments into lists of these lengths."""
    sides = [tuple(Port(f"list{k}", length=n) for k, n in enumerate(side)) for side in (outputs, inputs)]
    return replace(load_text(text).formula(), ports=(sides[0], sides[1]))


def _cached_sums(maker: InstanceMaker, equation: Edwards) -> Made:
    values = {"over_d": 1 / equation.d, "twice_d": 2 * equation.d, "a_plus_1": equation.a + 1}
    defines = {name: Constant(*map(Fraction, value.parts)) for name, value in values.items()}
    ports = [
        LanePort(name, "output" if name == "r" else "input", "array", 4 * maker.field.degree)
        for name in "rpq"
    ]
    name = f"batch{maker.lanes}_{maker.field.name}_cached_sums"
    return maker.make(
        name,
        f"{maker.lanes} times: r = p + q, all cached",
        load_text(_CACHED, defines=defines).formula(),
        ports,
    )
