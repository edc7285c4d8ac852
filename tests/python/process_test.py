"""hyla.linalg in a whole program: settings, failures, threads, child processes and Ctrl-C."""

import os
import subprocess
import sys
import textwrap
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from problems import ROUTINES, SIMULATED, assert_agrees, counter_of, draw

from hyla import linalg

PRELUDE = """
import os, sys
import numpy as np
from hyla import _policy, linalg

def solves(n=20):
    a = np.random.default_rng(n).uniform(-1, 1, (n, n)) + n * np.eye(n)
    assert np.allclose(a @ linalg.solve(a, a[0]), a[0])
    return _policy.served["solve"]
"""


@pytest.fixture
def run(tmp_path):
    def run(program, prelude=PRELUDE, **variables):
        script = tmp_path / "program.py"
        script.write_text(prelude + textwrap.dedent(program))
        environment = os.environ | {"HYLA_OFFLOAD": "always"} | variables
        done = subprocess.run(
            [sys.executable, script], env=environment, capture_output=True, text=True, timeout=120
        )
        assert done.returncode == 0, done.stderr
        return done

    return run


@pytest.mark.parametrize("setting", ["auto", " Never "])
def test_a_call_that_stays_on_the_cpu_does_not_load_the_library(run, setting):
    done = run("print(solves(), solves(800), 'hyla._core' in sys.modules)", HYLA_OFFLOAD=setting)
    assert done.stdout == "0 0 False\n"


def test_without_a_gpu_numpy_does_the_work(run):
    assert (
        run("print(solves(), solves())", CUDA_VISIBLE_DEVICES="-1", HYLA_SIM_GPUS="0").stdout
        == "0 0\n"
    )


def test_acceleration_may_be_undone_before_numpy_is_imported(run):
    program = """
        import sys, hyla
        hyla.accelerate()
        hyla.accelerate(False)
        print("numpy" in sys.modules)
        import numpy as np
        from hyla import _policy
        print(np.linalg.det(np.eye(2)), _policy.served.total())
    """
    assert run(program, prelude="").stdout == "False\n1.0 0\n"


def test_the_log_shows_the_calls(run):
    assert "dgetrf calls=1 gpu=1" in run("solves()", HYLA_LOG="summary").stderr


@pytest.mark.parametrize("limit", ["HYLA_GPU_MEMORY", "HYLA_SIM_MEMORY"][: 1 + SIMULATED])
def test_a_call_that_does_not_fit_runs_in_numpy(run, limit):
    done = run("print(solves(), solves(300), solves(400), solves())", **{limit: "1M"})
    assert done.stdout == "1 1 1 2\n"


def test_a_factor_and_its_solves_need_room_for_only_one_matrix(run):
    program = """
        a, b, pivots = 4 * np.eye(40), np.ones(40), np.arange(40)
        for _ in range(2):
            factor = linalg.cholesky(a)
            assert (linalg.solve_triangular(factor, b) == 0.5).all()
            assert (linalg.cho_solve((factor, True), b) == 0.25).all()
            assert (linalg.lu_solve((a, pivots), b) == 0.25).all()
        print(*_policy.served.values())
    """
    assert run(program, HYLA_GPU_MEMORY="20000").stdout == "2 2 2 2\n"


def test_little_memory_is_kept_after_calls_of_many_sizes(run):
    program = """
        from hyla import _gpu
        for n in (*range(1, 41, 3), *range(40, 0, -3)):
            linalg.cholesky(np.eye(n))
        print(sum(buffer.size for buffer in _gpu.pool._idle))
    """
    assert 1 <= int(run(program).stdout) / (40 * 40 * 8) < 1.5


@pytest.mark.skipif(not SIMULATED, reason="injects faults")
@pytest.mark.parametrize(
    ("fault", "counts"),
    [
        ("allocation:2", "1 2"),  # it is tried again, without the idle buffers
        ("allocation:2:lost", "0 0"),
        ("copy:1", "0 1"),
        ("launch:2", "0 1"),
        ("launch:3:lost_later", "0 0"),
    ],
)
def test_numpy_takes_over_from_a_failing_gpu(run, fault, counts):
    done = run("print(solves(), solves())", HYLA_SIM_FAIL=fault)
    assert "injected" in done.stderr
    assert done.stdout.strip() == counts


@pytest.mark.skipif(not SIMULATED, reason="counts allocations")
def test_a_repeated_call_allocates_nothing(run):
    reports = [
        run(f"for _ in range({times}): solves(), solves(40)", HYLA_SIM_REPORT="1").stderr.split()[1]
        for times in (2, 4)
    ]
    assert reports[0].startswith("allocations=")
    assert reports[0] == reports[1]


def test_threads(served):
    problems = [
        draw(routine, np.random.default_rng(seed)) for routine in ROUTINES for seed in range(3)
    ]
    with ThreadPoolExecutor(4) as pool:
        answers = list(pool.map(lambda problem: problem.run(linalg), problems))
    for problem, answer in zip(problems, answers, strict=True):
        assert_agrees(problem, answer, problem.original())
    assert served == Counter(counter_of(problem.routine) for problem in problems)


def test_a_program_may_end_while_a_daemon_thread_is_in_a_call(run):
    program = """
    import threading
    under_way = threading.Event()
    def forever():
        while solves(60):
            under_way.set()
    threading.Thread(target=forever, daemon=True).start()
    print(under_way.wait())
    """
    assert run(program).stdout == "True\n"


def test_child_processes(run):
    program = """
    import multiprocessing
    def child(method):
        with multiprocessing.get_context(method).Pool(1) as pool:
            return -pool.apply(solves) + pool.apply(solves)
    if __name__ == "__main__":
        print(child("fork"), solves(), child("fork"), child("spawn"), solves())
    """
    assert run(program).stdout == "1 1 0 1 2\n"


def test_ctrl_c_at_any_step_leaves_the_next_call_whole(run):
    program = """
    import itertools, signal
    def interrupt_at(step):
        lines = itertools.count()
        def trace(frame, event, argument):
            if frame.f_globals["__name__"].startswith("hyla"):
                if next(lines) == step:
                    signal.raise_signal(signal.SIGINT)
                return trace
        sys.settrace(trace)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    solves(3)
    for step in itertools.count(0, 7):
        try:
            interrupt_at(step)
            solves(3)
            break
        except KeyboardInterrupt:
            before = _policy.served["solve"]
            assert solves(4) == before + 1
    sys.settrace(None)
    print(step)
    """
    assert int(run(program).stdout) > 100
