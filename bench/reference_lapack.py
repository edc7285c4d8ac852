#!/usr/bin/env python3
"""Times the reference LAPACK's LU, QR and Cholesky over a chosen libblas.so.3, and checks them.

Run it without hyla-run, with pip's numpy, so that no other libblas.so.3 is loaded first.
"""

import argparse
import ctypes
import sys
import sysconfig
import time
from collections.abc import Callable

import numpy as np
import numpy.typing as npt

Array = npt.NDArray[np.float64]
SYSTEM = f"/usr/lib/{sysconfig.get_config_var('MULTIARCH')}"


def call(
    lapack: ctypes.CDLL, name: str, *arguments: int | bytes | npt.NDArray[np.generic]
) -> float:
    """Returns the seconds taken."""
    values = [np.array(each, np.int32) if isinstance(each, int) else each for each in arguments]
    addresses = [each if isinstance(each, bytes) else each.ctypes for each in values]
    info = ctypes.c_int()
    start = time.perf_counter()
    getattr(lapack, name)(*addresses, ctypes.byref(info), ctypes.c_size_t(1))
    seconds = time.perf_counter() - start
    if info.value != 0:
        sys.exit(f"{name} returned info = {info.value}")
    return seconds


# Each factors a diagonally dominant matrix in place, so LU exchanges no rows, and returns the
# seconds taken and a vector's image under the factors and under the matrix.
def lu(lapack: ctypes.CDLL, a: Array, x: Array) -> tuple[float, Array, Array]:
    n, expected = len(a), a @ x
    seconds = call(lapack, "dgetrf_", n, n, a, n, np.zeros(n, np.int32))
    y = np.triu(a) @ x
    return seconds, np.tril(a, -1) @ y + y, expected


def qr(lapack: ctypes.CDLL, a: Array, x: Array) -> tuple[float, Array, Array]:
    n, expected = len(a), a.T @ (a @ x)
    seconds = call(lapack, "dgeqrf_", n, n, a, n, np.zeros(n), np.zeros(64 * n), 64 * n)
    r = np.triu(a)
    return seconds, r.T @ (r @ x), expected


def cholesky(lapack: ctypes.CDLL, a: Array, x: Array) -> tuple[float, Array, Array]:
    n, expected = len(a), a @ x
    seconds = call(lapack, "dpotrf_", b"L", n, a, n)
    lower = np.tril(a)
    return seconds, lower @ (lower.T @ x), expected


Factorization = Callable[[ctypes.CDLL, Array, Array], tuple[float, Array, Array]]
ROUTINES: dict[str, tuple[Factorization, float]] = {
    "dgetrf": (lu, 2 / 3),
    "dgeqrf": (qr, 4 / 3),
    "dpotrf": (cholesky, 1 / 3),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("blas", help="hyla's libblas.so.3, or OpenBLAS's")
    parser.add_argument("--lapack", default=f"{SYSTEM}/lapack/liblapack.so.3", help="the reference")
    parser.add_argument("-n", type=int, default=8192, help="matrix order (default: %(default)s)")
    options = parser.parse_args()
    n = options.n
    if n < 1:
        parser.error("-n must be positive")
    try:
        # Once a library of that name is loaded, it is the one that the LAPACK gets.
        ctypes.CDLL(options.blas)
        lapack = ctypes.CDLL(options.lapack)
    except OSError as problem:
        sys.exit(str(problem))

    random = np.random.default_rng(1)
    matrix = random.random((n, n))
    matrix += matrix.T
    np.fill_diagonal(matrix, 2 * n)
    for name, (factor, flops_per_cube) in ROUTINES.items():
        seconds, got, expected = factor(lapack, matrix.copy().T, random.standard_normal(n))
        error = float(np.linalg.norm(got - expected) / np.linalg.norm(expected))
        rate = flops_per_cube * n**3 / seconds / 1e9
        print(f"{name:8}{seconds:9.3f} s{rate:10.0f} Gflop/s   error {error:.1e}", flush=True)
        if not error < 1e-12:
            sys.exit(f"{name} is wrong")


if __name__ == "__main__":
    main()
