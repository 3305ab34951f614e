import subprocess

import pytest

from ecgen.errors import InputError
from ecgen.field.expression import parse_rational
from ecgen.field.primes import NAMED_PRIMES, default_name, read_prime
from ecgen.field.shape import Kind, shape_of


@pytest.mark.parametrize(
    "text",
    [
        *(
            "2^506-45",
            " 2 ^ 506 - 45\n",
            "2**506-45",
            "2^{506}-45",
            "$2^{506} - 45$",
            "2^506−45",
            "2⁵⁰⁶ – 45",
        ),
        *(
            "2×2^505-45",
            r"2\cdot 2^{505}-45",
            r"\left(2^{253}\right)^2-45",
            "2^500(2^6)-45",
            "-45+2^506",
            "2^(2*253)-0x2D",
        ),
        *(
            hex(2**506 - 45).upper(),
            f"{2**506 - 45:_}",
            f"{2**506 - 45:#_x}",
            f"{2**506 - 45:_}".replace("_", " "),
        ),
        f"{2**506 - 45:#_x}".replace("_", " "),
    ],
)
def test_primes_as_people_paste_them(text):
    assert read_prime(text) == 2**506 - 45


@pytest.mark.parametrize(
    "text",
    [
        "(1 << 31) - (1 << 27) + 1",
        "p = 2013265921n",
        "const p = 2n ** 31n - 2n ** 27n + 1n;",
        "pub const P: u64 = 0x7800_0001_u64; // BabyBear",
        "static const uint64_t p = (15ULL << 27) + 1UL; /* 2^31 - 2^27 + 1 */",
        "#define P 0x78000001u",
        "p := 2^31 - 2^27 + 1; # see [3]",
        "(2**32 - 2**28 + 2) // 2",
        "2013265921 // p = 15*2^27 + 1",
        "2^31 - 2^27 + 1 \\\\ in GP",
    ],
)
def test_primes_from_source_code(text):
    assert read_prime(text) == 2**31 - 2**27 + 1


def test_precedence():
    assert [parse_rational(text) for text in ("2^3^2", "-2^2", "2-3-4", "12/2/3", "2(3)^2", "2^-1*4")] == [
        512,
        -4,
        -5,
        2,
        18,
        2,
    ]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("9", "divisible by 3; nearest of that shape: 7 and 11"),
        ("2^256-187", r"not prime.*2\^256-189"),
        ("2^384-5*2^368-1", r"not prime.*nearest of that shape: 2\^3"),
        ("2^2048-1", "divisible by 3"),
        ("3825123056546413051", "not prime"),  # passes Miller-Rabin to every base below 29
        *((text, "at least 5") for text in ("1", "3", "-7", "0^0")),
        ("2^2203-1", "2203 bits, at most 2048"),
        *((text, "too large") for text in ("2^2^2^99", "9" * 5000, "(2^9000)(2^9000)")),
        *(
            (text, "nested")
            for text in ("(" * 10_000 + "7" + ")" * 10_000, "-" * 10_000 + "7", "1^" * 10_000 + "1")
        ),
        ("1+" * 10_000 + "1", "more than 5000"),
        ("", "empty"),
        *((text, "give it brackets") for text in ("1 << 31 - 1", "2 + 1 << 5", "3*1<<5", "1<<2<<3")),
        ("(1 << 31) ^ 1", "XOR"),
        *((text, "unexpected") for text in ("31#+1", "2n+1", "6u^2+1", r"2^3 - 1 \\ + 4")),
        ("1 << 99999999999", "too large"),
        ("2**31 - 1 // 31", "leaves a remainder"),
        ("(2**61 - 1) // 1 word", "if // starts a comment"),
        ("2^255-", "ends"),
        ("(2^255-19", "not closed"),
        ("2^255 19", "unexpected '19'"),
        ("7/2", "not an integer"),
        ("7/0", "divides by zero"),
        ("ffffffff00000001", "needs 0x"),
        ("__import__('os').getpid()", "unexpected"),
        ("p265", "did you mean p256"),
    ],
    ids=lambda value: value[:20],
)
def test_bad_primes_get_a_one_line_cause(text, cause):
    with pytest.raises(InputError, match=cause) as caught:
        read_prime(text)
    assert "\n" not in str(caught.value)
    assert len(str(caught.value)) < 300


@pytest.mark.parametrize(
    ("name", "openssl_name"),
    [("P-192", "prime192v1"), ("p224", "secp224r1"), ("P-256", "prime256v1"), ("p384", "secp384r1"),
     ("p521", "secp521r1"), ("secp256k1", "secp256k1"), ("SM2", "SM2")],
)  # fmt: skip
def test_named_primes_are_those_of_openssl(name, openssl_name):
    command = ["openssl", "ecparam", "-name", openssl_name, "-param_enc", "explicit", "-text", "-noout"]
    text = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert read_prime(name) == int(
        "".join(text.split("Prime:")[1].split("A:")[0].replace(":", "").split()), 16
    )


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("2^61-1", Kind.MERSENNE),
        ("secp256k1", Kind.PSEUDO_MERSENNE),
        ("curve448", Kind.SOLINAS),
        ("p256", Kind.SOLINAS),
        ("2^240(2^16-88)-1", Kind.MONTGOMERY_FRIENDLY),
        ("p434", Kind.MONTGOMERY_FRIENDLY),
        ("bn254", Kind.GENERAL),
        ("2^511+111", Kind.GENERAL),
    ],
)
def test_the_shape_comes_from_the_value(text, kind):
    shape = shape_of(read_prime(text))
    assert shape.kind is kind
    assert read_prime(shape.spelling) == read_prime(text)


def test_default_names():
    assert default_name(2**506 - 45) == "p506_45"
    names = [default_name(read_prime(text)) for text in (*NAMED_PRIMES, "5", "65537", "2^511+111")]
    assert len(set(names)) == len(names)
    assert all(name.isidentifier() for name in names)
