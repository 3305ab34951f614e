"""*Routines*: loops on public counts, around calls of *kernels*, the branch-free functions that do all arithmetic."""
