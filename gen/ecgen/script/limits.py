"""What a script may not exceed. docs/formulas.md states the same numbers."""

MAX_FILE_BYTES = 1 << 20
MAX_TOKENS = 200_000
MAX_NESTING = 100
MAX_NAME_LENGTH = 100
MAX_DIGITS = 4_000
MAX_CONSTANT_BITS = 16_384
MAX_EXPONENT = 10_000
MAX_OPERATIONS = 50_000  # with scripts inlined and powers spelt out
MAX_INCLUSION_DEPTH = 16
