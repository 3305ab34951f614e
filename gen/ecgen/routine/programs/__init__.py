"""*Programs*: the Python that builds ecgen's own routines, for powers, roots, scalar multiplications and encodings."""
