"""Gaussian-process regression on noisy samples of a known function, in plain numpy and scipy.

Nothing here knows of hyla. To use the GPU: hyla-run python3 gaussian_process.py [POINTS]
"""

import argparse
import sys
import time

import numpy as np
import numpy.typing as npt
import scipy.linalg

Array = npt.NDArray[np.float64]

NOISE = 0.1
LENGTH_SCALE = 0.2
QUERIES = 50


def truth(x: Array) -> Array:
    return np.asarray(np.sin(6 * x) + x)


def covariance(x: Array, y: Array) -> Array:
    """In Fortran order, which LAPACK takes without a copy."""
    return np.asarray(np.exp(-0.5 * (np.subtract.outer(y, x) / LENGTH_SCALE) ** 2)).T


def places(count: int) -> Array:
    return (np.arange(count, dtype=np.float64) + 0.5) / count


def verdict(what: str, error: float, limit: float) -> bool:
    print(f"{what}: {error:.3g} (limit {limit:.3g}), {'right' if error <= limit else 'WRONG'}")
    return error <= limit


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("points", type=int, nargs="?", default=8000)
    n = parser.parse_args().points
    if n < QUERIES:
        parser.error(f"expected at least {QUERIES} points, not {n}")

    x, queries = places(n), places(QUERIES)
    y = truth(x) + np.random.default_rng(1).normal(0, NOISE, n)
    k = covariance(x, x)
    k[np.diag_indices(n)] += NOISE**2
    k_star = covariance(x, queries)

    start = time.perf_counter()
    factor = scipy.linalg.cho_factor(k, lower=True, overwrite_a=True, check_finite=False)
    solved = scipy.linalg.cho_solve(factor, np.column_stack([y, k_star]), check_finite=False)
    seconds = time.perf_counter() - start

    log_det = 2 * np.log(np.diag(factor[0])).sum()
    evidence = -0.5 * (y @ solved[:, 0] + log_det + n * np.log(2 * np.pi))
    print(f"{n} points, log marginal likelihood {evidence:.3f}, solved in {seconds:.3f} s")

    # The error falls as 1/sqrt(n), and the predicted variance has to account for it.
    misses = k_star.T @ solved[:, 0] - truth(queries)
    variances = 1 - (k_star * solved[:, 1:]).sum(axis=0)
    close = verdict("RMS error of the mean", np.sqrt(np.mean(misses**2)), 6 * NOISE / np.sqrt(n))
    honest = verdict("in predicted deviations", np.sqrt(np.mean(misses**2 / variances)), 2)
    return 0 if close and honest else 1


if __name__ == "__main__":
    sys.exit(main())
