"""Seeded calls of each routine of hyla.linalg, and the check against the original's answer."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import scipy.linalg

import hyla

SIMULATED = Path(hyla.__file__).parents[2].name == "sim"
ORDERS = (1, 2, 5, 35) if SIMULATED else (1, 2, 5, 35, 130)
NUMPY = ("matmul", "cholesky", "solve", "inv", "det", "slogdet", "qr")
SCIPY = ("lu_factor", "lu_solve", "cho_solve", "solve_triangular")
ROUTINES = NUMPY + SCIPY

# Pairs of leading axes that broadcast.
_STACKS = [((), ()), ((), ()), ((3,), (3,)), ((), (2,)), ((2, 3), ()), ((2, 1), (3,)), ((1,), ())]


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
    n = pick(random, ORDERS) if n is None else n
    left, right = stacks or pick(random, _STACKS)
    a = dominant(random, left, n, pick(random, types))
    shuffled = a[..., random.permutation(n), :].copy()
    b = noise(random, pick(random, [(n,), (*right, n, 1), (*right, n, 3)]), pick(random, types))
    lower, unit = (bool(flag) for flag in random.integers(2, size=2))
    trans = int(random.integers(3))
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


def parts(answer):
    return list(answer) if isinstance(answer, tuple | list) else [answer]


def assert_agrees(problem, answer, expected):
    """Both are backward stable, and the problems' condition numbers are near 1."""
    order = max(problem.arrays[0].shape[-2:])
    for ours, theirs in zip(parts(answer), parts(expected), strict=True):
        assert (ours.shape, ours.dtype) == (theirs.shape, theirs.dtype), str(problem)
        bound = 0
        if theirs.dtype.kind in "fc":
            bound = 4 * (order + 2) * np.finfo(theirs.dtype).eps * np.max(abs(theirs), initial=1)
        np.testing.assert_allclose(ours, theirs, rtol=0, atol=bound, err_msg=str(problem))
