"""Figures from the papers. README.md has the full references."""

LONGA_GEBOTYS = "Longa and Gebotys (2010), for p = 2^256-189"
THEIR_PROCESSORS = ("paper: Core 2", "paper: Opteron")

# Table 5 and its text, on a Core 2 Duo: independent, dependent, and with the operands swapped.
PRODUCT_SEQUENCES = (110, 128, 125)

# Table 2: incomplete and complete, on each processor.
INCOMPLETE_REDUCTION = {
    "add": ((20, 25), (13, 20)),
    "mul2": ((19, 24), (10, 17)),
    "mul3": ((28, 43), (15, 23)),
    "div2": ((20, 25), (11, 18)),
}

# Table 3: without and with branches, on each processor; by operation and how it reduces.
BRANCHES = {
    "sub, complete": ((21, 37), (16, 23)),
    "add, incomplete": ((20, 37), (13, 21)),
    "add, complete": ((25, 39), (20, 23)),
    "mul2, incomplete": ((19, 38), (10, 19)),
    "mul2, complete": ((24, 38), (17, 20)),
}

# Table 6: one doubling, on each processor. The second is a quarter of four doublings in one function.
UNSCHEDULED_DOUBLING = (1115, 786)
MERGED_DOUBLING = (979, 726)

# Longa and Gebotys, Table 7 (Core 2 Duo E6750), and Galbraith, Lin and Scott, Table 3 (Core 2).
VARIABLE_TIME = {
    "ted1271gls": 229_000,
    "jac1271gls": 252_000,
    "ted256189": 281_000,
    "jac256189": 337_000,
    "gls1271": 293_000,
}

# Galbraith, Lin and Scott, Table 4, and Tables 3 and 4 (Core 2).
GLS_DOUBLE_SCALAR = {"gls1271": 398_000}
WITHOUT_ENDOMORPHISM = {"gls1271": {"variable time": 430_000, "double scalar": 542_000}}

# Galbraith, Lin and Scott, Tables 1 and 4: products, then additions and subtractions, in F_p.
# By curve, task, and whether the endomorphism is used.
OPERATION_COUNTS = {
    ("gls1271", "variable time", True): (3557, 9554),
    ("gls1271", "variable time", False): (5640, 15601),
    ("gls1271", "double scalar", True): (4419, 11710),
    ("gls1271", "double scalar", False): (6547, 17882),
}

# Nath and Sarkar, Table 3 (Skylake): a shared secret.
SHARED_SECRETS = {"curve448": 536_362, "m506": 558_757, "m510": 566_088, "m521": 689_588}

# Bos, Costello, Longa and Naehrig, Table 3 (Sandy Bridge), in thousands: variable base, fixed base, double.
NUMS_THOUSANDS: dict[str, tuple[int, ...]] = {
    "w-256-mont": (280, 110, 287),
    "w-256-mers": (278, 113, 288),
    "ed-256-mont": (233, 87, 237),
    "ed-254-mont": (194, 73, 198),
    "ed-256-mers": (228, 89, 236),
    "ed-255-mers": (223, 88, 228),
    "m-254-mont": (196,),
    "m-255-mers": (219,),
    "w-384-mont": (795, 279, 812),
    "w-384-mers": (744, 271, 761),
    "ed-384-mont": (657, 228, 672),
    "ed-382-mont": (590, 211, 605),
    "ed-384-mers": (610, 220, 624),
    "ed-383-mers": (596, 213, 607),
    "m-382-mont": (632,),
    "m-383-mers": (580,),
    "w-512-mont": (1762, 573, 1821),
    "w-512-mers": (1538, 513, 1592),
    "ed-512-mont": (1461, 467, 1507),
    "ed-510-mont": (1335, 432, 1369),
    "ed-512-mers": (1282, 420, 1320),
    "ed-511-mers": (1240, 411, 1274),
    "m-510-mont": (1437,),
    "m-511-mers": (1299,),
}

CURVES = (*VARIABLE_TIME, "gls4-j0", *SHARED_SECRETS, *NUMS_THOUSANDS)
