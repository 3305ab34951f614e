"""Reads numbers as people paste them: `2^{506}-45`, `2²⁵⁵ − 19`, `0xFF_FF`, `(1 << 31) - 1n`, `-121665/121666`."""

import re
from fractions import Fraction

from ecgen.errors import InputError, excerpt

MAX_LENGTH = 100_000
MAX_DEPTH = 100
MAX_BITS = 16_384
MAX_TOKENS = 5_000

_SUPERSCRIPTS = "⁰¹²³⁴⁵⁶⁷⁸⁹"
_PLAIN_DIGITS = str.maketrans(_SUPERSCRIPTS, "0123456789")
_PLAIN_SIGNS = str.maketrans("−–—‐‑×·⋅∗ˆ", "-----****^", "$\ufeff\u200b")
_LATEX_PRODUCT = re.compile(r"\\(?:cdot|times|ast)")
_LATEX_LAYOUT = re.compile(r"\\(?:left|right|[,;!: ])")
# Long constants are printed in groups and over several lines, so white space may split digits, as underscores do.
_HEXADECIMAL = r"0[xX]_?[0-9a-fA-F](?:(?:_|\s+)?[0-9a-fA-F])*"
_DECIMALS = (
    r"[0-9](?:(?:_|\s+)?[0-9]){19,}",
    r"[1-9][0-9]{0,2}(?:(?:,\s*[0-9]{3}){2,}|,[0-9]{3})(?![0-9])",
    r"[0-9]{1,3}(?:\s[0-9]{3})+(?![0-9])",
    r"[0-9](?:_?[0-9])*",
)
_TOKEN = re.compile("|".join([_HEXADECIMAL, *_DECIMALS, r"\*\*|<<|//|\S"]))
_OPENSSL_BYTES = re.compile(r"\s*(?:0[xX])?((?:[0-9a-fA-F]{2}\s*:\s*)+(?:[0-9a-fA-F]{2})?)\s*")
_REMARK = re.compile(r"(?<=[0-9a-fA-F)}])(\s*)[(\[]\s*(0[xX][0-9a-fA-F]+|[0-9]+)\s*[)\]]\s*$")
_PAIR = re.compile(r"\s*[(\[]\s*-?[0-9]+,[0-9]+\s*[)\]]\s*")
# `//` and `\\` start a comment only before a word or `p =`: before a number they are Python's division and LaTeX's
# line break. `#` does only after a space, as 31# is a primorial.
_COMMENT = re.compile(r"(?<![^\s;])(?:#|(?://+|\\\\)\s*(?:[A-Za-z]{2}|[A-Za-z]\s*=)).*|/\*(?s:.*?)(?:\*/|\Z)")
# What follows a literal in JavaScript, C or Rust to give its type.
_TYPE_SUFFIX = re.compile(
    r"\b(0[xX][0-9a-fA-F_]+?|[0-9][0-9_]*?)_?(?:n|[uU]?(?:ll?|LL?)[uU]?|[uU]|[ui](?:8|16|32|64|128|size))\b"
)
_CLOSERS = {"(": ")", "{": "}", "[": "]"}


def parse_rational(text: str) -> Fraction:
    """The value of an expression in integers, `+ - * / ^ <<` and brackets. Comments are ignored."""
    parser = _NumberParser(text)
    if _PAIR.fullmatch(text):
        raise parser.error("it is a pair; in a curve file, [real, imaginary] stands outside the quotes")
    value = parser.parse()
    text = _COMMENT.sub(" ", text)
    # OpenSSL and others repeat a number in a second base, which must not pass for a product: 9 (0x9).
    remark = _REMARK.search(text)
    if remark is None:
        return value
    first, second = text[: remark.start()], remark[2]
    is_other_base = ("x" in first.lower()) != ("x" in second.lower())
    if (remark[1] or is_other_base) and (same := _NumberParser(first).parse()) == _NumberParser(
        second
    ).parse():
        return same
    if remark[1] and _TOKEN.fullmatch(first.strip()):
        raise parser.error("the number in brackets differs; remove it, or write * for a product")
    return value


def parse_integer(text: str) -> int:
    value = parse_rational(text)
    if value.denominator != 1:
        raise InputError(f"{excerpt(text)} is not an integer")
    return value.numerator


def _tokens(text: str) -> list[str]:
    text = re.sub(r"\\\r?\n", "", text)  # how bc wraps its output
    text = _COMMENT.sub(" ", text).rstrip().removesuffix(";")
    # In 36u^4 or 2n+1 the letter is a variable, and stays to be refused. JavaScript has its n on every number.
    if "^" not in text and not (re.search(r"\dn\b", text) and re.search(r"\b\d+\b", text)):
        text = _TYPE_SUFFIX.sub(r"\1", text)
    if listed := _OPENSSL_BYTES.fullmatch(text):
        return ["0x" + re.sub(r"[\s:]", "", listed[1])]
    text = _LATEX_LAYOUT.sub(" ", _LATEX_PRODUCT.sub("*", text.translate(_PLAIN_SIGNS)))
    text = re.sub(f"[{_SUPERSCRIPTS}]+", lambda m: f"^({m[0].translate(_PLAIN_DIGITS)})", text)
    return _TOKEN.findall(text)


def bits(value: Fraction) -> int:
    """The length of its numerator or its denominator, whichever is longer."""
    return max(value.numerator.bit_length(), value.denominator.bit_length())


class _NumberParser:
    def __init__(self, text: str) -> None:
        self.text = text
        if len(text) > MAX_LENGTH:
            raise self.error(f"it is longer than {MAX_LENGTH} characters")
        self.pending = _tokens(text)[::-1]
        self.taken = 0
        self.depth = 0

    def error(self, cause: str) -> InputError:
        return InputError(f"cannot read the number {excerpt(self.text)}: {cause}")

    def peek(self) -> str:
        return self.pending[-1] if self.pending else ""

    def take(self) -> str:
        if not self.pending:
            raise self.error("it ends where a number should follow")
        self.taken += 1
        if self.taken > MAX_TOKENS:
            raise self.error(f"it has more than {MAX_TOKENS} numbers and signs")
        return self.pending.pop()

    def unexpected(self, token: str) -> InputError:
        hint = "; hexadecimal needs 0x in front" if token in "abcdefABCDEF" else ""
        if "//" in self.text:
            hint = "; if // starts a comment, remove that"
        return self.error(f"unexpected {excerpt(token)}; use integers, + - * ^ and brackets{hint}")

    def limit(self, length: int) -> None:
        if length > MAX_BITS:
            raise self.error(f"it is too large (more than {MAX_BITS} bits)")

    def parse(self) -> Fraction:
        if not self.pending:
            raise self.error("it is empty")
        if "<<" in self.pending and "^" in self.pending:
            raise self.error(
                "beside <<, the sign ^ may mean XOR; write powers in one way, as in 2^31 - 2^27 + 1"
            )
        value = self.shift()
        if self.pending:
            raise self.unexpected(self.peek())
        return value

    def shift(self) -> Fraction:
        """A shift needs brackets of its own, as 1 << 31 - 1 is 2^30 in C and Python, but 2^31 - 1 in Go."""
        value = self.signed()
        if self.peek() != "<<":
            value = self.sum(value)
        else:
            self.take()
            count = self.signed()
            if value.denominator != 1 or count.denominator != 1 or count < 0:
                raise self.error("<< takes an integer and a count that is not negative")
            self.limit(bits(value) + count.numerator)
            value *= 1 << count.numerator
            if self.peek() not in ("+", "-", "*", "/", "//", "<<"):
                return value
            self.pending.append("<<")
        if self.peek() == "<<":
            raise self.error("languages differ on what << takes first; give it brackets, as in (1 << 31) - 1")
        return value

    def sum(self, first: Fraction) -> Fraction:
        """The rest of a sum whose first factor has been read."""
        value = self.product(first)
        while self.peek() in ("+", "-"):
            sign = 1 if self.take() == "+" else -1
            value += sign * self.product(self.signed())
            self.limit(bits(value))
        return value

    def product(self, first: Fraction) -> Fraction:
        value = first
        while self.peek() in ("*", "/", "//", *_CLOSERS):
            operator = "*" if self.peek() in _CLOSERS else self.take()
            factor = self.signed()
            value = value * factor if operator == "*" else value * self.inverse(factor)
            if operator == "//" and value.denominator != 1:
                raise self.error("the division by // leaves a remainder; if // starts a comment, remove that")
            self.limit(bits(value))
        return value

    def inverse(self, value: Fraction) -> Fraction:
        if value == 0:
            raise self.error("it divides by zero")
        return 1 / value

    def signed(self) -> Fraction:
        self.depth += 1
        if self.depth > MAX_DEPTH:
            raise self.error(f"it is nested more than {MAX_DEPTH} deep")
        signs = {"+": 1, "-": -1}
        value = signs[self.take()] * self.signed() if self.peek() in signs else self.power()
        self.depth -= 1
        return value

    def power(self) -> Fraction:
        base = self.atom()
        if self.peek() not in ("^", "**"):
            return base
        self.take()
        exponent = self.signed()
        if exponent.denominator != 1:
            raise self.error("an exponent is not an integer")
        count = abs(exponent.numerator)
        self.limit((bits(base) - 1) * count)
        return (self.inverse(base) if exponent < 0 else base) ** count

    def atom(self) -> Fraction:
        token = self.take()
        if token in _CLOSERS:
            value = self.shift()
            if self.peek() != _CLOSERS[token]:
                raise self.unexpected(self.peek()) if self.pending else self.error(f"{token!r} is not closed")
            self.take()
            return value
        if token[0] not in "0123456789":
            raise self.unexpected(token)
        digits = re.sub(r"[\s_,]", "", token).lower()
        if len(digits) >= 16 and re.fullmatch("0+[1-9][0-9]+", digits):
            raise self.error("it starts with 0, as hexadecimal does; put 0x in front, or drop the zeros")
        self.limit(4 * len(digits))
        return Fraction(int(digits, 16 if digits.startswith("0x") else 10))
