"""hyla.linalg on arrays that are on the GPU: a mock's, and on a real GPU the real libraries'."""

import os
import sys
from collections.abc import Callable
from typing import Any, NamedTuple

import mock_gpu
import numpy as np
import pytest
from problems import NUMPY, ROUTINES, SIMULATED, Problem, assert_agrees, dominant, draw, parts, pick
from scipy.linalg import LinAlgWarning

from hyla import _policy, linalg
from hyla._session import Session

os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")


class Library(NamedTuple):
    send: Callable[[Any], Any]
    get: Callable[[Any], Any]
    draws: int = 15

    def agrees(self, problem, bring=None):
        answer = parts(problem.run(linalg, bring or self.send))
        rank = answer.pop(2) if problem.routine == "lstsq" else None
        assert {type(part) for part in answer} == {type(self.send(np.ones(1, "f")))}
        on_host = [self.get(part) for part in answer]
        if rank is not None:
            on_host.insert(2, rank)
        assert_agrees(problem, on_host, problem.original())


def real(name):
    if SIMULATED:
        pytest.skip("needs a real GPU")
    module = pytest.importorskip(name)
    if name == "torch" and not module.cuda.is_available():
        pytest.skip("this PyTorch has no CUDA")
    if name == "jax":
        if module.default_backend() != "gpu":
            pytest.skip("this JAX has no CUDA")
        module.config.update("jax_enable_x64", True)
    return module


@pytest.fixture(params=["standard mock", "streamed mock", "cupy", "torch", "jax"])
def library(request, monkeypatch):
    if request.param == "streamed mock":
        monkeypatch.setitem(sys.modules, "cupy", mock_gpu)
    if request.param.endswith("mock"):
        request.addfinalizer(mock_gpu.kept.clear)
        return Library(mock_gpu.asarray, mock_gpu.ndarray.get)
    module = real(request.param)
    if request.param == "cupy":
        return Library(module.asarray, module.asnumpy)
    if request.param == "torch":
        return Library(
            lambda array: module.tensor(array.copy(), device="cuda"),
            lambda array: array.cpu().numpy(),
        )
    return Library(module.device_put, np.asarray, draws=3)  # it compiles for every shape


@pytest.mark.parametrize("routine", ROUTINES)
def test_agrees_over_types_stacks_and_layouts(library, routine):
    layouts = [
        library.send,
        lambda array: library.send(array.swapaxes(0, -1)).swapaxes(0, -1),
        lambda array: library.send(np.repeat(array, 2, axis=-1))[..., ::2],
        lambda array: library.send(np.concatenate([array, array], -1))[..., array.shape[-1] :],
    ]
    types = "fdFD" if routine in ("matmul", "det") else "fdFDl"
    for seed in range(library.draws):
        random = np.random.default_rng([seed, ROUTINES.index(routine)])
        problem = draw(routine, random, types)
        library.agrees(problem, lambda array: pick(random, layouts)(array))  # noqa: B023


@pytest.mark.parametrize("routine", ROUTINES)
def test_empty_arrays(library, routine):
    random = np.random.default_rng(1)
    library.agrees(draw(routine, random, "d", n=0, stacks=((), ())))
    if routine in NUMPY:
        library.agrees(draw(routine, random, "d", n=3, stacks=((0,), ())))
        library.agrees(draw(routine, random, "d", n=0, stacks=((2,), ())))


@pytest.mark.parametrize("shape", [(0, 3), (3, 0)])
def test_matrices_with_one_empty_side(library, shape):
    a = np.ones(shape)
    for routine, arrays in [("svd", [a]), ("pinv", [a]), ("lstsq", [a, np.ones(shape[0])])]:
        library.agrees(Problem(routine, arrays, {}))


def test_default_cutoffs_follow_the_precision(library):
    for dtype, rank in (("f", 1), ("d", 2)):
        a = library.send(np.diag(np.array([1, 1e-7], dtype)))
        assert linalg.lstsq(a, a[0])[2] == rank
        assert (library.get(linalg.pinv(a))[1, 1] > 1) == (rank == 2)


def test_products_with_vectors(library):
    x, a = np.arange(3.0), np.arange(18.0).reshape(2, 3, 3)
    for left, right in [(x, a), (a, x), (x, x)]:
        product = library.get(linalg.matmul(library.send(left), library.send(right)))
        np.testing.assert_array_equal(product, left @ right, strict=True)


def test_operands_are_read_where_they_lie_and_never_written(library, monkeypatch):
    def refuse(*_):
        raise AssertionError("a copy was made")

    values = dominant(np.random.default_rng(2), (2,), 6)
    a = library.send(values)
    for routine in (linalg.cholesky, linalg.inv, linalg.lu_factor, linalg.eigh, linalg.svd):
        routine(a)
    np.testing.assert_array_equal(library.get(a), values)
    monkeypatch.setattr(Session, "_copy", refuse)
    copies = mock_gpu.copies
    product = linalg.matmul(a[:, 1:, :4].swapaxes(1, 2), a[1, 1:])
    np.testing.assert_allclose(library.get(product), values[:, 1:, :4].mT @ values[1, 1:])
    assert mock_gpu.copies == copies


def test_errors(library):
    send = library.send
    singular, ones = send(np.diag([1.0, 0, 1])), send(np.ones(3))
    poisoned = send(np.array([np.eye(3), np.diag([1, np.nan, 1])]))
    for error, words, call in [
        (linalg.LinAlgError, "Singular matrix", lambda: linalg.solve(singular, ones)),
        (linalg.LinAlgError, "Singular matrix", lambda: linalg.inv(send(np.ones((2, 3, 3))))),
        (linalg.LinAlgError, "not positive definite", lambda: linalg.cholesky(singular)),
        (linalg.LinAlgError, "at diagonal 1", lambda: linalg.solve_triangular(singular, ones)),
        (linalg.LinAlgError, "must be square", lambda: linalg.det(singular[:2])),
        (linalg.LinAlgError, "two-dimensional", lambda: linalg.inv(ones)),
        (linalg.LinAlgError, "Eigenvalues did not", lambda: linalg.eigh(poisoned)),
        (linalg.LinAlgError, "Eigenvalues did not", lambda: linalg.eigvalsh(poisoned[1])),
        (linalg.LinAlgError, "SVD did not", lambda: linalg.pinv(poisoned)),
        (linalg.LinAlgError, "Least Squares", lambda: linalg.lstsq(poisoned[1], ones)),
        (linalg.LinAlgError, "be two-dimensional", lambda: linalg.lstsq(poisoned, ones)),
        (linalg.LinAlgError, "Incompatible", lambda: linalg.lstsq(singular, ones[:2])),
        (linalg.LinAlgError, "must be square", lambda: linalg.svd(singular[:2], hermitian=True)),
        (ValueError, "UPLO", lambda: linalg.eigh(singular, "X")),  # type: ignore[arg-type]
        (ValueError, "both set", lambda: linalg.pinv(singular, 0.1, rtol=0.1)),
        (ValueError, "incompatible", lambda: linalg.solve(singular, ones[:2])),
        (ValueError, "infs or NaNs", lambda: linalg.lu_factor(send(np.diag([1, np.nan])))),
        (ValueError, "pivots", lambda: linalg.lu_solve((singular, send(np.zeros(2, "i"))), ones)),
        (TypeError, "float16", lambda: linalg.inv(send(np.eye(2, dtype="e")))),
        (TypeError, "one library", lambda: linalg.solve(singular, np.ones(3))),
        (TypeError, "one library", lambda: linalg.solve(np.eye(3), ones)),
    ]:
        with pytest.raises(error, match=words):
            call()
    with pytest.warns(LinAlgWarning, match="number 2 is exactly zero"):
        linalg.lu_factor(singular)


def test_the_largest_numbers_count_as_finite(library):
    identity, huge = library.send(np.eye(4)), np.full(4, np.finfo("d").max)
    solution = linalg.solve_triangular(identity, library.send(huge))
    np.testing.assert_array_equal(library.get(solution), huge)
    huge[2] = np.inf
    with pytest.raises(ValueError, match="infs or NaNs"):
        linalg.solve_triangular(identity, library.send(huge))


@pytest.mark.parametrize("flaw", [np.nan, -np.inf, complex(1, np.inf)])
def test_a_flaw_is_found_in_any_operand_and_forgotten_by_the_next_call(library, served, flaw):
    sound = dominant(np.random.default_rng(5), (2,), 7, np.result_type(flaw).char)
    flawed = sound.copy()
    flawed[1, 5, 0] = flaw
    flawed[0, 2] = 0  # the flaw is named, though this is singular too
    good, bad = library.send(sound)[:, :6, :6], library.send(flawed)[:, :6, :6]
    pivots = library.send(np.arange(6, dtype="i"))
    for call in (
        lambda: linalg.solve_triangular(bad, good),
        lambda: linalg.solve_triangular(good, bad),
        lambda: linalg.cho_solve((bad, True), good),
        lambda: linalg.cho_solve((good, True), bad),
        lambda: linalg.lu_solve((good, pivots), bad),
        lambda: linalg.lu_factor(bad),
    ):
        with pytest.raises(ValueError, match="infs or NaNs"):
            call()
        linalg.solve_triangular(good, good)
    assert served == {"solve_triangular": 6}


def test_the_first_zero_of_the_first_singular_triangle_is_named(library):
    a = library.send(np.array([np.eye(4), np.diag([1, 1, -0.0, 0]), np.diag([0, 1, 1, 1])]))
    with pytest.raises(linalg.LinAlgError, match="at diagonal 2"):
        linalg.solve_triangular(a, a)
    solution = linalg.solve_triangular(a, a, unit_diagonal=True)
    np.testing.assert_array_equal(library.get(solution), library.get(a))


def test_gpu_arrays_are_served_whatever_the_offload_setting(library, served):
    _policy.set_offload("never")
    assert library.get(linalg.det(library.send(np.eye(2)))) == 1
    assert served == {"det": 1}


def test_backward_strides():
    problem = draw("solve", np.random.default_rng(3), n=5)
    for module in [mock_gpu] if SIMULATED else [mock_gpu, real("cupy")]:
        library = Library(module.asarray, module.ndarray.get)
        library.agrees(problem, lambda array: module.asarray(array[::-1].copy())[::-1])  # noqa: B023


# Each of the next three writes its operand only after a long delay on its own stream.


def test_cupy_s_current_stream_and_pool():
    cupy = real("cupy")
    a, slow = cupy.zeros((64, 64)), cupy.ones((6000, 6000))
    twos = cupy.asarray(2 * np.eye(64))
    linalg.matmul(a, a)
    cupy.cuda.Device().synchronize()
    with cupy.cuda.Stream(non_blocking=True):
        for _ in range(20):
            linalg.matmul(slow, slow)
        a[...] = twos
        before = cupy.get_default_memory_pool().used_bytes()
        product = linalg.matmul(a, a)
        assert cupy.get_default_memory_pool().used_bytes() == before + product.nbytes
        np.testing.assert_array_equal(product.get(), 4 * np.eye(64))


def test_torch_s_current_stream_and_pool():
    torch = real("torch")
    a, twos = torch.zeros(64, 64, device="cuda"), 2 * torch.eye(64, device="cuda")
    linalg.matmul(a, a)
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        torch.cuda._sleep(300_000_000)
        a.copy_(twos)
        before = torch.cuda.memory_allocated()
        product = linalg.matmul(a, a)
        assert torch.cuda.memory_allocated() == before + product.nbytes
        np.testing.assert_array_equal(product.cpu().numpy(), 4 * np.eye(64))


def test_jax_s_pending_work():
    jax = real("jax")

    @jax.jit
    def twos(slow):
        slow = jax.lax.fori_loop(0, 50, lambda _, each: each @ each, slow)
        return (2 + slow[:64, :64]) * jax.numpy.eye(64)

    product = linalg.matmul(*[twos(jax.numpy.zeros((4000, 4000)))] * 2)
    np.testing.assert_array_equal(product + 0, 4 * np.eye(64))


def test_jax_without_double_precision():
    jax = real("jax")
    jax.config.update("jax_enable_x64", False)
    first, second = (linalg.slogdet(jax.numpy.eye(3) * scale) for scale in (-2, 1))
    assert first.logabsdet.dtype == np.float32
    np.testing.assert_allclose([*first, *second], [-1, np.log(8), 1, 0], rtol=1e-6)
    assert jax.numpy.zeros((), "float32") == 0


def test_torch_s_lazy_signs_and_gradients():
    torch = real("torch")
    values = dominant(np.random.default_rng(4), (), 5, "D") * (1 + 1j)
    a = torch.tensor(values, device="cuda")
    for tensor, same in [(a.mH, values.conj().T), (a.conj().imag, -values.imag)]:
        assert tensor.is_conj() or tensor.is_neg()
        np.testing.assert_allclose(
            linalg.inv(tensor).cpu().numpy(), np.linalg.inv(same), atol=1e-14
        )
    parameter = torch.nn.Parameter(a)
    with pytest.raises(RuntimeError, match="no gradients"):
        linalg.solve(parameter, a)
    with torch.no_grad():
        np.testing.assert_allclose(linalg.solve(parameter, a).cpu().numpy(), np.eye(5), atol=1e-14)
    half = torch.eye(2, dtype=torch.bfloat16, device="cuda")
    assert torch.equal(linalg.matmul(half, half), half)
