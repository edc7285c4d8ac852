"""Solves a system by scipy and by hyla.linalg, and lists the shared libraries that took part."""

import sys
from pathlib import Path

import numpy as np
import scipy.linalg

import hyla

a = np.random.default_rng(1).uniform(-1, 1, (60, 60)) + 20 * np.eye(60)
x = np.arange(120.0).reshape(60, 2)
b = a @ x
for solve in (np.linalg.solve, scipy.linalg.solve, hyla.linalg.solve):
    np.testing.assert_allclose(solve(a, b), x, atol=1e-11)
print("solved; replaced:", "hyla._accelerate.scipy_linalg" in sys.modules)

mappings = [line.split(maxsplit=5) for line in Path("/proc/self/maps").read_text().splitlines()]
for path in sorted({fields[-1] for fields in mappings if ".so" in fields[-1]}):
    print("mapped", path)
