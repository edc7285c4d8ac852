"""Seeded calls of each routine of hyla.linalg, and the check against the original's answer."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import scipy.linalg

import hyla

SIMULATED = Path(hyla.__file__).parents[2].name == "sim"
ORDERS = (1, 2, 5, 35) if SIMULATED else (1, 2, 5, 35, 130)
SPECTRAL = ("eigh", "eigvalsh", "svd", "svdvals", "lstsq", "pinv")
NUMPY = ("matmul", "cholesky", "solve", "inv", "det", "slogdet", "qr", *SPECTRAL)
SCIPY = ("lu_factor", "lu_solve", "cho_solve", "solve_triangular")
ROUTINES = NUMPY + SCIPY

# Pairs of leading axes that broadcast.
_STACKS = [((), ()), ((), ()), ((3,), (3,)), ((), (2,)), ((2, 3), ()), ((2, 1), (3,)), ((1,), ())]


def counter_of(routine):
    """Its name in `_policy.served`."""
    return {"eigvalsh": "eigh", "svdvals": "svd"}.get(routine, routine)


class Problem(NamedTuple):
    routine: str
    arrays: list[Any]
    options: dict[str, Any]

    def run(self, library, bring=lambda array: array):
        function = getattr(library, self.routine)
        arrays, options = [bring(array) for array in self.arrays], dict(self.options)
        if self.routine == "lu_solve":
            return function(arrays[:2], arrays[2], **options)
        if self.routine == "cho_solve":
            return function((arrays[0], options.pop("lower")), arrays[1], **options)
        return function(*arrays, **options)

    def original(self, bring=lambda array: array):
        return self.run(np.linalg if self.routine in NUMPY else scipy.linalg, bring)

    def __str__(self):
        return f"{self.routine} {[(a.dtype.str, a.shape) for a in self.arrays]} {self.options}"


def pick(random, choices):
    return choices[random.integers(len(choices))]


def noise(random, shape, dtype="d"):
    values = random.uniform(-1, 1, shape) + 1j * random.uniform(-1, 1, shape)
    kind = np.dtype(dtype).kind
    return (values if kind == "c" else values.real * (1 if kind == "f" else 3)).astype(dtype)


def dominant(random, stack, n, dtype="d"):
    """Well conditioned, and positive definite by either triangle, though the two differ."""
    a = noise(random, (*stack, n, n), dtype)
    if a.dtype.kind in "fc":
        a /= 2 * max(n, 1)
    a[..., range(n), range(n)] = 1 if a.dtype.kind in "fc" else 4 * n
    return a


def draw(routine, random, types="fdFD", n=None, stacks=None):
    if n is None:
        n = pick(random, ORDERS[:3] if SIMULATED and routine in SPECTRAL else ORDERS)
    left, right = stacks or pick(random, _STACKS)
    a = dominant(random, left, n, pick(random, types))
    shuffled = a[..., random.permutation(n), :].copy()
    b = noise(random, pick(random, [(n,), (*right, n, 1), (*right, n, 3)]), pick(random, types))
    lower, unit = (bool(flag) for flag in random.integers(2, size=2))
    trans = int(random.integers(3))
    if routine in SPECTRAL:
        return _draw_spectral(routine, random, a, b.dtype)
    match routine:
        case "matmul":
            return Problem(
                routine, [a[..., : n // 2 + 1, :].copy(), b.reshape(n, 1) if b.ndim == 1 else b], {}
            )
        case "cholesky":
            return Problem(routine, [a], {"upper": not lower})
        case "solve":
            return Problem(routine, [shuffled, b], {})
        case "qr":
            part = pick(random, [a, a[..., : n // 2 + 1], a[..., : n // 2 + 1, :]])
            mode = pick(random, ["reduced", "complete", "r", "raw"])
            return Problem(routine, [part.copy()], {"mode": mode})
        case "lu_factor":
            return Problem(routine, [shuffled[..., : pick(random, [n, n // 2 + 1])].copy()], {})
        case "lu_solve":
            return Problem(routine, [*scipy.linalg.lu_factor(shuffled), b], {"trans": trans})
        case "cho_solve":
            return Problem(routine, [a, b], {"lower": lower})
        case "solve_triangular":
            unit = unit and a.dtype.kind in "fc"  # or it is ill conditioned
            return Problem(routine, [a, b], {"lower": lower, "trans": trans, "unit_diagonal": unit})
    return Problem(routine, [shuffled], {})


def _draw_spectral(routine, random, a, other_type):
    n = a.shape[-1]
    a[..., range(0, n, 2), range(0, n, 2)] *= -1
    part = pick(random, [a, a[..., : n // 2 + 1], a[..., : n // 2 + 1, :]]).copy()
    full, vectors, hermitian = (bool(flag) for flag in random.random(3) < (0.5, 0.8, 0.3))
    match routine:
        case "svd":
            options = {"full_matrices": full, "compute_uv": vectors, "hermitian": hermitian}
            return Problem(routine, [a if hermitian else part], options)
        case "svdvals":
            return Problem(routine, [part], {})
        case "lstsq":
            sides = pick(random, [(), (1,), (3,)])
            first = part[(0,) * (part.ndim - 2)] if part.size else np.zeros((0, 0), part.dtype)
            return Problem(routine, [first, noise(random, (len(first), *sides), other_type)], {})
        case "pinv":
            return Problem(routine, [a if hermitian else part], {"hermitian": hermitian})
    return Problem(routine, [a], {"UPLO": pick(random, "LU")})


def parts(answer):
    return list(answer) if isinstance(answer, tuple | list) else [answer]


def invariants(routine, results):
    """What does not depend on a vector's sign, or on the basis of a repeated value."""

    def product(left, middle, right):
        scaled = np.asarray(left, complex) * np.asarray(middle)[..., None, :]
        return scaled @ np.asarray(right, complex)

    def projector(columns):
        return product(columns, [1], columns.conj().swapaxes(-1, -2))

    if routine == "eigh" and len(results) == 2:
        w, z = results
        return [w, product(z, w, z.conj().swapaxes(-1, -2)), projector(z)]
    if routine == "svd" and len(results) == 3:
        u, s, vt = results
        k = s.shape[-1]
        return [s, product(u[..., :k], s, vt[..., :k, :]), projector(u), projector(vt.mT)]
    return results


def roundings(routine):
    """How many times n ε two answers may differ by. Iterations round more than elimination."""
    return 16 if routine in SPECTRAL else 4


def assert_agrees(problem, answer, expected):
    """Both are backward stable, and the problems' condition numbers are near 1."""
    order = max(problem.arrays[0].shape[-2:])
    for ours, theirs in zip(parts(answer), parts(expected), strict=True):
        assert (ours.shape, ours.dtype) == (theirs.shape, theirs.dtype), str(problem)
    unit = roundings(problem.routine) * (order + 2) * np.finfo(parts(expected)[0].dtype).eps
    comparable = (invariants(problem.routine, parts(each)) for each in (answer, expected))
    for ours, theirs in zip(*comparable, strict=True):
        bound = unit * np.max(abs(theirs), initial=1) if theirs.dtype.kind in "fc" else 0
        np.testing.assert_allclose(ours, theirs, rtol=0, atol=bound, err_msg=str(problem))
