"""The paths on vector registers: `avx2` and `ifma`."""
