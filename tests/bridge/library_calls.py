"""Usage: library_calls.py BITS LIBRARY...

Calls libraries whose integers have that many bits, by the names that a program linked to them
would find, and prints results that are exact.
"""

import ctypes
import sys
from typing import Any

Integer = {"32": ctypes.c_int32, "64": ctypes.c_int64}[sys.argv[1]]
for library in sys.argv[2:]:
    ctypes.CDLL(library, ctypes.RTLD_GLOBAL)
linked = ctypes.CDLL(None)


def integers(*values: int) -> Any:
    return (Integer * len(values))(*values)


def reals(*values: float) -> Any:
    return (ctypes.c_double * len(values))(*values)


two, three, one = integers(2, -1), integers(3, -1), ctypes.c_size_t(1)
a, c = reals(1, 2, 3, 4), reals(0, 0, 0, 0)
linked.dgemm_(b"N", b"T", two, two, two, reals(1), a, two, a, two, reals(0), c, two, one, one)
print("dgemm", *c)

a, c = reals(1, 2, 3, 4, 5, 6, 7, 8), reals(*8 * [0])
linked.zher2k_(b"L", b"C", two, two, reals(1, 1), a, two, a, two, reals(0), c, two, one, one)
print("zher2k", *c)

if hasattr(linked, "dpotrf_"):
    a, info = reals(4, 2, 0, 10), integers(-9)
    linked.dpotrf_(b"L", two, a, two, info, one)
    print("dpotrf", *a, *info)

    a, info = reals(4, 0, 0, 0, 2, 2, 11, 0), integers(-9)
    linked.zpotrf_(b"U", two, a, two, info, one)
    print("zpotrf", *(part + 0 for part in a), *info)  # a zero may have either sign

    a, pivots, info = reals(1, 2, 4, 1, 4, 4, 3, 2, 8), integers(-9, -9, -9), integers(-9)
    linked.dgetrf_(three, three, a, three, pivots, info)
    print("dgetrf", *a, *pivots, *info)

    b, single = reals(5, 8, 16), integers(1, -1)
    linked.dgetrs_(b"N", three, single, a, three, pivots, b, three, info, one)
    print("dgetrs", *b, *info)

    rcond, work = reals(-9), reals(*12 * [0])
    linked.dgecon_(b"1", three, a, three, reals(16), rcond, work, integers(0, 0, 0), info, one)
    print("dgecon", round(rcond[0], 9), *info)

    linked.dgetri_(three, a, three, pivots, work, three, info)
    print("dgetri", *(entry + 0 for entry in a), *info)

    a, b, pivots = reals(1, 2, 3, 4), reals(4, 6), integers(-9, -9, -9)
    linked.dgesv_(two, single, a, two, pivots, b, two, info)
    print("dgesv", *a, *b, *pivots, *info)

    a, x, pivots, steps = reals(1, 2, 3, 4), reals(0, 0), integers(-9, -9, -9), integers(-9)
    scratch = (work, reals(*6 * [0]))
    linked.dsgesv_(two, single, a, two, pivots, reals(4, 6), two, x, two, *scratch, steps, info)
    print("dsgesv", *x, *pivots, *steps, *info)

    def rounded(values: Any) -> list[float]:
        return [round(value, 9) + 0 for value in values]

    a, tau, b, size = reals(3, 4, 5, 10), reals(-9, -9), reals(3, 4), integers(12, -1)
    linked.dgeqrf_(two, two, a, two, tau, work, integers(-1, -1), info)
    print("dgeqrf's query", work[0], *info)

    linked.dgeqrf_(two, two, a, two, tau, work, size, info)
    print("dgeqrf", *rounded(a), *rounded(tau), *info)

    linked.dormqr_(b"L", b"T", two, single, two, a, two, tau, b, two, work, size, info, one, one)
    print("dormqr", *rounded(b), *info)

    linked.dorgqr_(two, two, two, a, two, tau, work, size, info)
    print("dorgqr", *rounded(a), *info)

    a, b = reals(3, 4), reals(25, -9)
    linked.dgels_(b"T", two, single, single, a, two, b, two, work, size, info, one)
    print("dgels", *rounded(a), *rounded(b), *info)

    def moduli(values: Any) -> list[float]:
        return rounded(map(abs, values))

    room, length = (ctypes.c_double * 2000)(), integers(1000, -1)
    more_room, integer_room = (ctypes.c_double * 1000)(), (Integer * 1000)()
    workspaces = room, length, integer_room, length

    a, w = reals(34, 12, 0, 41), reals(-9, -9)
    linked.dsyevd_(b"V", b"L", two, a, two, w, *workspaces, info, one, one)
    print("dsyevd", *rounded(w), *moduli(a), *info)

    a, b = reals(34, 12, 0, 41), reals(25, 0, 0, 25)
    linked.dsygvd_(single, b"N", b"L", two, a, two, b, two, w, *workspaces, info, one, one)
    print("dsygvd", *rounded(w), *rounded(b), *info)

    a, z = reals(34, 0, 0, 12, 0, 0, 41, 0), reals(*8 * [-9])
    count, supports = integers(-9, -9), integers(*5 * [-9])
    selection = reals(0), reals(0), single, two, reals(0), count
    linked.zheevr_(
        *(b"V", b"I", b"L", two, a, two, *selection, w, z, two, supports),
        *(room, length, more_room, length, integer_room, length, info, one, one, one),
    )
    print("zheevr", *count, *rounded(w), *supports, *info)

    a, u, vt = reals(6, 8, -4, 3), reals(*4 * [-9]), reals(*4 * [-9])
    linked.dgesdd_(b"A", two, two, a, two, w, u, two, vt, two, *workspaces[:3], info, one)
    print("dgesdd", *rounded(w), *moduli(u), *moduli(vt), *info)

    a, b, rank = reals(3, 4, 6, 8), reals(15, 20), integers(-9, -9)
    linked.dgelsd_(two, two, single, a, two, b, two, w, reals(1e-9), rank, *workspaces[:3], info)
    print("dgelsd", *rounded(b), *rounded(w), *rank, *info)
