"""Whatever claim the prover accepts about a random program is true, and so is the range that it records."""

import random
import re

from ecgen.prove.core.claims import Claims
from ecgen.prove.core.listing import NotProved, ParsedInstruction
from ecgen.prove.core.manifest import StatedAbi
from ecgen.prove.core.memory import ArgumentMemory
from ecgen.prove.core.words import WORD, Words
from ecgen.prove.x86.processor import X86State
from support.libraries import edge_value

PRIME = 2**127 - 1
BOUNDS = (1, 2**62, 2**63, WORD - 1, WORD, 2**126, 2**127 - 1, 2**127, 2**128 - 1)
LOW, HIGH = "r8", "r9"  # of the running value; b is in r10 and r11, and stays
# Each step has claims that are true of it only modulo a power of two, or only for some bounds, or never.
STEPS = [
    (
        [("add", LOW, "r10"), ("adc", HIGH, "r11")],
        ["{0} + b", "{0} + b.0", "{0} + b - 2^128", "{0}[0:127] + b"],
    ),
    ([("sub", LOW, "r10"), ("sbb", HIGH, "r11")], ["{0} - b", "{0} - b + 2^128", "{0} + b", "{0} - b[0:64]"]),
    (
        [("add", LOW, LOW), ("adc", HIGH, HIGH)],
        ["2*{0}", "2*{0}[0:127]", "2*{0}[0:126]", "2*{0} - p*{0}[127:]"],
    ),
    ([("shrd", LOW, HIGH, 63), ("shr", HIGH, 63)], ["{0}[63:]", "{0}[63:127]", "2*{0}.1", "{0}[64:]"]),
    ([("imul", LOW, "r10"), ("mov", HIGH, 0)], ["{0}*b", "{0}.0*b.0", "{0}[0:1]*b", "{0}*b[0:1]"]),
    (
        [("mov", "rdx", LOW), ("mulx", HIGH, LOW, "r10")],
        ["{0}*b", "{0}.0*b.0", "{0}*b.0", "{0}.0*b", "{0}*{0}", "{0}.0*b - 2^64*{0}.0*b.1"],
    ),
    (
        [("mov", "rax", HIGH), ("sar", "rax", 63), ("and", "rax", 5), ("add", LOW, "rax"), ("adc", HIGH, 0)],
        ["{0} + 5*{0}[127:]", "{0}", "{0} + 5", "{0} + 5*{0}[126:]", "{0} + 5*{0}[127:] - 2^128*{0}[127:]"],
    ),
    (
        [("mov", "rax", LOW), ("shl", "rax", 63), ("add", "rax", "rax"), ("cmovc", HIGH, "r11")],
        [
            "{0}",
            "{0}.0 + 2^64*b.1",
            "{0} + 2^64*{0}[0:1]*b.1 - 2^64*{0}[0:1]*{0}.1",
            "{0} - 2^64*{0}[0:1]*{0}.1",
        ],
    ),
]


def run(words, steps, a, b):
    """The two words of the running value after each step. test_semantics.py vouches for runs on constants."""
    cpu = X86State(words, ArgumentMemory(words, [], {}), [], StatedAbi())
    cpu.registers.update(zip((LOW, HIGH, "r10", "r11"), [*a, *b], strict=True))
    for instructions, _ in steps:
        for mnemonic, *operands in instructions:
            cpu.execute(ParsedInstruction(mnemonic, tuple(operands), (), 0))
        yield [cpu.word(LOW), cpu.word(HIGH)]


def value_of(text, values):
    text = re.sub(r"(\w+)\.(\d)", r"(\1 >> 64 * \2 & 2^64 - 1)", text)
    text = re.sub(r"(\w+)\[(\d+):(\d+)\]", r"(\1 % 2^\3 >> \2)", text)
    text = re.sub(r"(\w+)\[(\d+):\]", r"(\1 >> \2)", text)
    return eval(text.replace("^", "**"), {"p": PRIME, **values})


def test_accepted_claims_and_their_ranges_are_true():
    rng, accepted_count, refused_count = random.Random(1), 0, 0
    for _ in range(500):
        steps, bounds = rng.choices(STEPS, k=3), {"t0": rng.choice(BOUNDS), "b": rng.choice(BOUNDS)}
        words = Words()
        claims, accepted = Claims(words, {}, PRIME), []
        for name, bound in bounds.items():
            claims.introduce(name, [words.unknown(min(bound, WORD - 1)), words.unknown(bound >> 64)], bound)
        results = run(words, steps, claims.named("t0").words, claims.named("b").words)
        for number, (result, (_, guesses)) in enumerate(zip(results, steps, strict=True), 1):
            claims.introduce(f"t{number}", result)
            for guess in rng.sample(guesses, len(guesses)):
                right = guess.format(f"t{number - 1}")
                try:
                    claims.check(f"t{number} = {right}")
                    accepted.append(f"t{number} - ({right})")
                except NotProved:
                    refused_count += 1
        accepted_count += len(accepted)
        for _ in range(12):
            values = {name: edge_value(rng, bound, PRIME) for name, bound in bounds.items()}
            a, b = ([words.constant(x % WORD), words.constant(x >> 64)] for x in values.values())
            for number, (low, high) in enumerate(run(words, steps, a, b), 1):
                values[f"t{number}"] = low.low + WORD * high.low
            assert [text for text in accepted if value_of(text, values)] == [], (steps, values)
            assert all(each.low <= values[name] <= each.high for name, each in claims.names.items())
    assert min(accepted_count, refused_count) > 1000
