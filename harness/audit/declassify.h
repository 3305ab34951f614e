/* Put ahead of a library's C when secrets are tainted. A library that branches on what the interface makes public
 * (whether an incoming point is valid) first says so with ECGEN_DECLASSIFY(&verdict, sizeof verdict). */

#include <valgrind/memcheck.h>

#define ECGEN_DECLASSIFY(address, size) ((void)VALGRIND_MAKE_MEM_DEFINED(address, size))
