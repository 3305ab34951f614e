"""The *paths*: a library's versions for each instruction set, such as `adx` or `c`. A processor is a folder here."""
