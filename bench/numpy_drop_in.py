#!/usr/bin/env python3
"""Times a product and a Cholesky solve in plain numpy and scipy, and checks both.

Run it with and without hyla-run, and compare. Every run is printed, since the first one under
hyla-run also pays for starting CUDA.
"""

import argparse
import sys
import time

import numpy as np
import numpy.typing as npt
import scipy.linalg

Array = npt.NDArray[np.float64]


def times(matrix: Array, vector: Array) -> Array:
    """A product that no BLAS has a hand in."""
    return np.asarray(np.einsum("ij,j", matrix, vector))


def report(name: str, seconds: float, flops: float, got: Array, expected: Array) -> None:
    error = float(np.linalg.norm(got - expected) / np.linalg.norm(expected))
    print(f"{name:24}{seconds:9.3f} s{flops / seconds / 1e9:10.0f} Gflop/s   error {error:.1e}")
    if not error < 1e-12:
        sys.exit(f"{name} is wrong")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-n", type=int, default=16384, help="matrix order (default: %(default)s)")
    parser.add_argument("--runs", type=int, default=1, help="runs of each (default: %(default)s)")
    options = parser.parse_args()
    n = options.n
    if n < 1 or options.runs < 1:
        parser.error("-n and --runs must be positive")

    random = np.random.default_rng(1)
    a = random.random((n, n)).T
    x = random.standard_normal(n)
    expected = times(a, times(a, x))
    b = a.copy(order="F")
    for _ in range(options.runs):
        start = time.perf_counter()
        c = a @ b
        report("a @ b", time.perf_counter() - start, 2 * n**3, times(c, x), expected)
        del c

    # Only the lower triangle is read, and its diagonal dominates.
    np.fill_diagonal(a, n)
    rhs = scipy.linalg.blas.dsymv(1, a, x, lower=True)
    for _ in range(options.runs):
        b[...] = a
        start = time.perf_counter()
        factor = scipy.linalg.cho_factor(b, lower=True, overwrite_a=True, check_finite=False)
        solution = scipy.linalg.cho_solve(factor, rhs, check_finite=False)
        report("cho_factor + cho_solve", time.perf_counter() - start, n**3 / 3, solution, x)


if __name__ == "__main__":
    main()
