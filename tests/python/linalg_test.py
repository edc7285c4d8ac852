"""hyla.linalg on numpy arrays, against numpy and scipy."""

import inspect
import warnings

import numpy as np
import pytest
import scipy.linalg
from problems import (
    NUMPY,
    ROUTINES,
    SIMULATED,
    SPECTRAL,
    Problem,
    assert_agrees,
    counter_of,
    dominant,
    draw,
    noise,
    parts,
    pick,
)

from hyla import _routines, linalg
from hyla._errors import Declined, NotFinite, NotPositiveDefinite

each_routine = pytest.mark.parametrize("routine", ROUTINES)


def inside_larger(array):
    larger = np.zeros([length + 2 for length in array.shape], array.dtype)
    inside = larger[(slice(1, -1),) * array.ndim]
    inside[...] = array
    return inside


def in_records(array):
    records = np.zeros(array.shape, [("pad", "u1"), ("value", array.dtype)])
    records["value"] = array
    return records["value"]


LAYOUTS = [
    np.ascontiguousarray,
    np.asfortranarray,
    lambda array: array.mT.copy().mT if array.ndim > 1 else array,
    lambda array: np.repeat(array, 2, axis=-1)[..., ::2],
    lambda array: array[::-1].copy()[::-1],
    lambda array: array.astype(array.dtype.newbyteorder()),
    inside_larger,
    in_records,
]


def outcome(call):
    """What a call raises or warns of, and else None."""
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        try:
            call()
        except Exception as error:
            return type(error), str(error)
    return None


@each_routine
def test_agrees_over_types_stacks_and_layouts(routine, served):
    draws = 40
    for seed in range(draws):
        random = np.random.default_rng(seed)
        problem = draw(routine, random, "fdFD" if routine == "matmul" else "fdFDlh")
        laid = problem._replace(arrays=[pick(random, LAYOUTS)(each) for each in problem.arrays])
        for array in laid.arrays:
            array.flags.writeable = False
        if routine == "det" and problem.arrays[0].dtype.kind == "i":
            laid = problem = draw(routine, random)  # these determinants are out of range
        before = [array.copy() for array in laid.arrays]
        answer, expected = laid.run(linalg), problem.original()
        assert_agrees(problem, answer, expected)
        assert [type(part) for part in parts(answer)] == [type(part) for part in parts(expected)]
        assert all(map(np.array_equal, before, laid.arrays))
    assert served == {counter_of(routine): draws}


@each_routine
def test_results_lie_as_the_originals_do(routine, served):
    problem = draw(routine, np.random.default_rng(1), n=5, stacks=((), ()))
    for layout in LAYOUTS[:2]:
        ours, theirs = parts(problem.run(linalg, layout)), parts(problem.original(layout))
        assert [part.strides for part in ours] == [part.strides for part in theirs]
    assert served == {counter_of(routine): 2}


@pytest.mark.skipif(SIMULATED, reason="too slow to simulate")
@each_routine
@pytest.mark.parametrize(("n", "stack"), [(1500, ()), (4, (20_000,))])
def test_large_problems(routine, n, stack, served):
    if stack and routine in ("svd", "svdvals", "pinv"):
        stack = (100,)  # they are taken one by one
    problem = draw(
        routine, np.random.default_rng(2), n=n, stacks=(stack if routine in NUMPY else (),) * 2
    )
    assert_agrees(problem, problem.run(linalg), problem.original())
    assert served == {counter_of(routine): 1}


@pytest.mark.parametrize("routine", SPECTRAL)
def test_spectra_beyond_the_small_kernel(routine, served):
    problem = draw(routine, np.random.default_rng(9), "d", n=35, stacks=((), ()))
    assert_agrees(problem, problem.run(linalg), problem.original())
    assert served == {counter_of(routine): 1}


@pytest.mark.parametrize("dtype", "fD")
@pytest.mark.parametrize("shape", [(6, 4), (4, 4), (4, 6)])
def test_small_singular_values_are_cut_as_numpy_cuts_them(dtype, shape, served):
    random = np.random.default_rng(10)
    u, vt = (np.linalg.qr(noise(random, (length, 4), dtype)).Q for length in shape)
    a, b = (u * np.array([1, 0.5, 1e-3, 0], dtype)) @ vt.T, noise(random, (shape[0], 2), dtype)
    shift = np.eye(shape[0], shape[1], 2, dtype)
    problems = [
        Problem("lstsq", [a, b], {"rcond": 0.01}),
        Problem("pinv", [a], {"rtol": 0.01}),
        Problem("pinv", [np.array([a, a])], {"rcond": np.array([0.01, 0.7])}),
        Problem("pinv", [shift], {"rtol": None}),
        Problem("lstsq", [shift, b], {}),
        Problem("pinv", [0 * a], {}),
        Problem("lstsq", [0 * a, b], {}),
    ]
    for problem in problems:
        assert_agrees(problem, problem.run(linalg), problem.original())
    assert served.total() == len(problems)


def test_residuals_of_many_columns(served):
    random = np.random.default_rng(11)
    a, b = dominant(random, (), 4, "D")[:, :2], noise(random, (4, 300), "D")
    problem = Problem("lstsq", [a, b], {})
    assert_agrees(problem, problem.run(linalg), problem.original())
    assert served == {"lstsq": 1}


@pytest.mark.parametrize("routine", [each for each in ROUTINES if each != "lstsq"])
def test_a_matrix_may_be_repeated_by_a_stride_of_zero(routine, served):
    problem = draw(routine, np.random.default_rng(3), n=5, stacks=((), ()))
    problem.arrays[0] = np.broadcast_to(problem.arrays[0], (3, *problem.arrays[0].shape))
    assert_agrees(problem, problem.run(linalg), problem.original())
    assert served == {counter_of(routine): 1}


def test_single_precision_is_computed_in_double_as_numpy_does(served):
    a = scipy.linalg.hilbert(6).astype("f")
    np.testing.assert_allclose(linalg.inv(a), np.linalg.inv(a), rtol=2**-23)
    assert served == {"inv": 1}


@each_routine
def test_empty_arrays_lists_and_subclasses_go_to_the_original(routine, served):
    class Tagged(np.ndarray):
        pass

    random = np.random.default_rng(4)
    empty = draw(routine, random, n=0, stacks=((), ()))
    assert_agrees(empty, empty.run(linalg), empty.original())
    problem = draw(routine, random, n=3, stacks=((), ()))
    for bring in (np.ndarray.tolist, lambda array: array.view(Tagged)):
        ours, theirs = problem.run(linalg, bring), problem.original(bring)
        assert_agrees(problem, ours, theirs)
        assert type(ours) is type(theirs)
    assert not served


@each_routine
@pytest.mark.parametrize("poison", [np.nan, np.inf])
def test_what_is_not_finite_ends_as_in_the_original(routine, poison, served):
    for index in (0, -1):
        problem = draw(routine, np.random.default_rng(5), "d", n=5, stacks=((), ()))
        problem.arrays[index].flat[-1] = poison
        with np.errstate(all="ignore"):
            failure = outcome(problem.original)
            assert outcome(lambda: problem.run(linalg)) == failure  # noqa: B023
            if not failure:
                ours, theirs = parts(problem.run(linalg)), parts(problem.original())
                for our, their in zip(ours, theirs, strict=True):
                    np.testing.assert_array_equal(np.isfinite(our), np.isfinite(their))


@pytest.mark.parametrize("shape", [(3, 3), (3, 5), (7, 3, 3)])
def test_the_finite_check_sees_every_entry(shape, served):
    for index in range(np.prod(shape)):
        a = np.ones(shape, "F")
        a.flat[index] = complex(0, np.nan)
        with pytest.raises(NotFinite):
            _routines.lu_factor(a, a.dtype, check_finite=True)


@pytest.mark.parametrize("routine", ["cholesky", "solve", "inv", "lu_factor", "solve_triangular"])
@pytest.mark.parametrize("stack", [(), (3,)])
def test_a_bad_pivot_ends_as_in_the_original(routine, stack, served):
    problem = draw(routine, np.random.default_rng(6), n=5, stacks=(stack, ()))._replace(options={})
    problem.arrays[0][(-1,) * len(stack)][:, 1] = 0
    failure = outcome(problem.original)
    assert failure is not None
    assert outcome(lambda: problem.run(linalg)) == failure
    assert served == {counter_of(routine): 1}


def test_a_singular_matrix_has_determinant_zero(served):
    a = np.array([np.ones((3, 3)), -np.eye(3)])
    assert linalg.det(a).tolist() == [0, -1]
    pair = linalg.slogdet(a)
    assert (pair.sign.tolist(), pair.logabsdet.tolist()) == ([0, -1], [-np.inf, 0])
    assert served.total() == 2


@each_routine
def test_misuse_is_refused_in_the_original_s_words(routine, served):
    good = draw(routine, np.random.default_rng(7), "d", n=4, stacks=((2,), (2,)))
    first, *rest = good.arrays
    for wrong in (
        first[..., :3],
        first[0, 0],
        first[[0, 1, 1]],
        first.astype("e"),
        first.astype("g"),
    ):
        problem = Problem(routine, [wrong, *rest], good.options)
        assert outcome(lambda: problem.run(linalg)) == outcome(problem.original)  # noqa: B023


@each_routine
def test_signatures_are_the_originals(routine):
    def outline(library):
        parameters = inspect.signature(getattr(library, routine)).parameters.values()
        return [(each.name, each.kind, each.default) for each in parameters]

    assert outline(linalg) == outline(np.linalg if routine in NUMPY else scipy.linalg)


@pytest.mark.parametrize("dtype", [np.dtype(letter) for letter in "fdFD"])
@pytest.mark.parametrize("order", "CF")
def test_condition_estimates_are_in_the_one_norm(dtype, order, served):
    random = np.random.default_rng(8)
    a, b = dominant(random, (), 6, dtype).copy(order), noise(random, (6,), dtype)
    a[1:, 0] += 3  # so that its two norms differ
    a[0, 0] = 90
    hermitian = np.tril(a) + np.tril(a, -1).conj().T
    for solution, matrix in [
        (_routines.solve(a, b, dtype, condition=True), a),
        (_routines.inv(a, dtype, condition=True), a),
        (_routines.solve_positive(a, b, dtype, lower=True, condition=True), hermitian),
        (_routines.solve_positive(a.conj().T, b, dtype, lower=False, condition=True), hermitian),
    ]:
        assert 0.999 < solution.rcond * np.linalg.cond(matrix, 1).real < 2
    with pytest.raises(Declined):
        _routines.inv(np.array([a, a]), dtype, condition=True)


def test_a_failure_names_the_pivot_of_the_first_matrix_that_has_one(served):
    a = np.array([np.diag(each) for each in ([1.0, 1, 1], [1, 1, -1], [-1, 1, 1])])
    with pytest.raises(NotPositiveDefinite) as raised:
        _routines.cholesky(a, a.dtype)
    assert raised.value.info == 3
