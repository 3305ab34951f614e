import dataclasses
import re
import tomllib

import pytest

from ecgen.curve.catalogue import load_curve
from ecgen.curve.claims import InvalidCurveError
from ecgen.curve.parameters import DiffieHellman
from ecgen.curve.writer import write_curve
from ecgen.errors import InputError
from support.curve_reference import CURVES, gp, needs_gp, number

W256 = {key: f'"{CURVES["w-256-mers"][key]}"' for key in ("model", "prime", "a", "b", "order", "cofactor")}
M255 = {key: f'"{CURVES["curve25519"][key]}"' for key in ("model", "prime", "A", "order", "cofactor")}
TINY = {"model": '"edwards"', "prime": 211, "a": -1, "d": 11, "order": 17, "cofactor": 12}
BLS12_381 = {
    "model": '"weierstrass"',
    "prime": '"bls12-381"',
    "a": 0,
    "b": 4,
    "order": "0x73eda753299d7d483339d80809a1d80553bda402fffe5bfeffffffff00000001",
    "cofactor": "0x396c8c005555e1568c00aaab0000aaab",
}


def text_of(keys):
    return "".join(f"{key} = {value}\n" for key, value in keys.items() if value is not None)


@pytest.fixture
def load(tmp_path):
    def load(content, tail=""):
        data = content if isinstance(content, bytes) else (text_of(content) + tail).encode()
        (tmp_path / "my.toml").write_bytes(data)
        return load_curve(str(tmp_path / "my.toml"))

    return load


@pytest.mark.parametrize(
    "data",
    [
        text_of(W256).replace("\n", "\r\n").encode(),
        text_of(W256).replace("\n", "\r").encode(),
        text_of(W256).replace(" ", "\xa0").encode(),
        text_of(W256).encode("utf-8-sig"),
        text_of(W256).encode("utf-16"),
        ("# Müller\n" + text_of(W256)).encode("cp1252"),
        text_of(W256 | {"model": '"Short WEIERSTRASS"', "format": 1, "extension_degree": 1}).encode(),
        text_of(W256 | {"b": "0x25581", "order": number(CURVES["w-256-mers"]["order"])}).encode(),
        text_of(W256 | {"a": '"2^256-192"', "b": '"305922/2"', "x": 1}).encode(),
    ],
    ids=range(9),
)
def test_spellings_of_one_curve(load, data):
    assert load(data) == dataclasses.replace(load_curve("w-256-mers"), name="my")


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        (W256 | {"b": 2}, r"my.toml:4:1: the curve is singular"),
        (TINY | {"d": 210}, "singular: a = d"),
        (TINY | {"d": 0}, "singular: d = 0"),
        (M255 | {"A": -2}, "singular"),
        (W256 | {"prime": '"2^256-187"'}, "my.toml:2:1: .*not prime"),
        (TINY | {"order": 51, "cofactor": 4}, "composite.*divisible by 3"),
        (TINY | {"order": 3, "cofactor": 68}, "at least 5"),
        (TINY | {"order": 5, "cofactor": 40}, "divides the cofactor"),
        (TINY | {"order": 19}, "wrong order"),
        (TINY | {"cofactor": 13}, "wrong cofactor: with this order it is 12"),
        (TINY | {"cofactor": 0}, "at least 1"),
        (W256 | {"order": '"2^255-19"', "cofactor": 2}, "my.toml:5:1: wrong order"),
        (W256 | {"order": '"2^521-1"'}, "wrong order"),
        (W256 | {"b": -152961}, "wrong order.*twist"),
        (M255 | {"cofactor": 4}, "wrong cofactor: with this order it is 8"),
        (BLS12_381 | {"cofactor": "0x396c8c005555e1568c00aaab0000aaac"}, "wrong cofactor"),
        (W256 | {"x": 1, "y": 1}, "not on the curve"),
        (M255 | {"x": 2}, "not on the curve"),
        (M255 | {"x": 0, "y": 0}, "generator has the wrong order"),
        (M255 | {"x": 4}, "generator has the wrong order"),
        (TINY | {"x": 0, "y": 1}, "generator has the wrong order"),
        (M255 | {"base_u": 1}, "small order"),
        (M255 | {"base_u": -1}, "small order"),
        (M255 | {"base_u": 0}, "small order"),
    ],
)
def test_false_claims_are_refused(load, keys, message):
    with pytest.raises(InvalidCurveError, match=message):
        load(keys)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        *((W256 | {key: None}, f"the key '{key}' is missing") for key in W256),
        (W256 | {"cofacter": 1}, r"my.toml:7:1: unknown key 'cofacter'; did you mean 'cofactor'\?"),
        (W256 | {"d": 1}, "unknown key 'd'; the keys of a weierstrass curve"),
        (W256 | {"base_u": 1}, "unknown key 'base_u'"),
        (M255 | {"A": None, "a": 486662}, "did you mean 'A'"),
        (W256 | {"model": '"hessian"'}, "unknown model 'hessian'"),
        (W256 | {"model": 1}, "must be a name"),
        (W256 | {"format": 2, "novelty": 1}, "reads format 1, not '2'"),
        (W256 | {"prime": "2^256-189"}, r'my.toml:2:10: .*prime = "2\^256-189"'),
        (W256 | {"b": 1.5}, "b cannot be '1.5'"),
        (W256 | {"cofactor": "true"}, "cofactor cannot be"),
        (W256 | {"order": '"1/2"'}, "must be an integer"),
        (W256 | {"b": '"12 +"'}, "my.toml:4:1: b: cannot read"),
        (W256 | {"b": "9" * 5000}, "not valid TOML"),
        (W256 | {"b": "[1, 2]"}, "needs extension_degree = 2"),
        (W256 | {"b": "[1, 2, 3]", "extension_degree": 2}, "two parts"),
        (W256 | {"extension_degree": 3}, "1 or 2"),
        (M255 | {"extension_degree": 2}, "over F_p only"),
        (TINY | {"d": '"1/211"'}, "denominator"),
        (W256 | {"y": 1}, "'x' is missing"),
        (M255 | {"clamp_top_bit": 256}, "from 0 to 255"),
        (M255 | {"clamp_low_bits": -1}, "clamp_low_bits must be"),
        (W256 | {"formulas": 1}, "must be a table"),
        (W256 | {"formulas.double": '"absent.mpl"'}, "there is no file .*absent.mpl"),
    ],
)
def test_malformed_files_are_refused(load, keys, message):
    with pytest.raises(InputError, match=message) as caught:
        load(keys)
    assert not isinstance(caught.value, InvalidCurveError)


def test_what_is_no_curve_file(load, tmp_path):
    for path in (tmp_path, str(tmp_path / "absent.toml")):
        with pytest.raises(InputError, match="cannot read the curve file"):
            load_curve(path)
    for data, message in ((b"", "'model' is missing"), (b"\x7fELF\0", "not a text file")):
        with pytest.raises(InputError, match=message):
            load(data)
    with pytest.raises(InputError, match="no \\[heading\\]"):
        load(b"[curve]\n" + text_of(W256).encode())
    with pytest.raises(InputError, match="move it above"):
        load(W256, "[formulas]\nx = 1\n")


def test_a_huge_cofactor_needs_a_generator_and_the_error_offers_one(load):
    with pytest.raises(InputError, match="too large to search") as caught:
        load(BLS12_381)
    curve = load(BLS12_381, str(caught.value).split("\n", 1)[1])
    assert [re.search(r"degree is (\d+)", w)[1] for w in curve.weaknesses + curve.cautions] == ["12"]


@needs_gp
def test_a_curve_over_a_field_whose_i_squared_is_not_minus_one(load):
    count, order, x, y = gp("""
        i = ffgen(Mod(1, 1009)*('t^2 - 11)); E = ellinit([2 + i, 3 + 5*i]); n = ellcard(E);
        r = vecmax(factor(n)[,1]); k = 0;
        until(#Y && ellmul(E, [k + i, Y[1]], r) == [0], k++; Y = ellordinate(E, k + i));
        [n, r, [k, 1], vecsort([Vecrev(y.pol, 2) | y <- Y])[1]]""")
    keys = {"model": '"weierstrass"', "prime": 1009, "extension_degree": 2, "a": [2, 1], "b": [3, 5]}
    curve = load(keys | {"order": order, "cofactor": count // order})
    assert [list(value.parts) for value in curve.generator.xy] == [x, y]


@needs_gp
def test_weak_curves_load_with_warnings(load):
    starts = {
        "rho": "the curve is weak: Pollard's rho",
        "embedding-degree": "the curve is weak: its embedding degree",
        "anomalous": "the curve is weak: it is anomalous",
        "odd-cofactor": "clamping does not clear the cofactor's odd factor",
        "twist": "the twist ",
        "clamp": "clamp_low_bits is below",
    }

    def kinds(keys):
        curve = load(keys)
        found = curve.weaknesses + curve.cautions
        return {next((kind for kind in starts if text.startswith(starts[kind])), text) for text in found}

    assert kinds(TINY) == {"rho", "embedding-degree"}
    b = gp("b = 3; while(ellcard(ellinit([1, b], 1009)) != 1009, b++);\nb")
    assert kinds(W256 | {"prime": 1009, "a": 1, "b": b, "order": 1009}) == {"rho", "anomalous"}
    r = gp("r = 2^250; until(ispseudoprime(12*r - 1), r = nextprime(r + 1));\nr")
    supersingular = M255 | {"prime": 12 * r - 1, "A": 0, "order": r, "cofactor": 12}
    assert kinds(supersingular) == {"embedding-degree", "odd-cofactor", "twist"}
    assert kinds(M255 | {"clamp_low_bits": 2}) == {"clamp"}


def test_formulas_are_read_and_options_survive_writing(load, tmp_path):
    (tmp_path / "my dbl.mpl").write_text("")
    options = {"base_u": 2, "clamp_low_bits": 4, "clamp_top_bit": 250}
    curve = load(M255 | options, '[formulas]\ndouble = "my dbl.mpl"\n')
    assert curve.formulas == {"double": tmp_path.resolve() / "my dbl.mpl"}
    assert curve.dh == DiffieHellman(2, 4, 250)
    curve, copy = load(M255 | options), tmp_path / "elsewhere" / "my.toml"
    write_curve(curve, copy)
    assert load_curve(copy) == curve
    assert tomllib.loads(copy.read_text())["format"] == 1


def test_the_writer_replaces_only_its_own_files(tmp_path):
    path = tmp_path / "c.toml"
    path.write_text("mine")
    with pytest.raises(InputError, match="--force"):
        write_curve(load_curve("p256"), path)
    assert path.read_text() == "mine"
    write_curve(load_curve("p256"), path, force=True)
    write_curve(load_curve("p384"), path)
    assert load_curve(path).order == load_curve("p384").order
    assert list(tmp_path.iterdir()) == [path]
