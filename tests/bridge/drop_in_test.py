"""hyla-run, the library's symbols, and programs that link it or load it."""

import re
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import harness
from harness import HYLA_RUN, LIBRARIES, PROGRAMS, REFERENCE_BLAS, REFERENCE_LAPACK, run

CONFORMANCE = (PROGRAMS / "hyla-bridge-tests", "--gtest_brief=1")
IN_ONE_PROCESS = (*CONFORMANCE, "--gtest_filter=-*Fork*")
ONE_CALL = (*CONFORMANCE, "--gtest_filter=*ReadsNothingPastAnArray")
ROUTINES = harness.taken_over("blas", "lapack")
ILP64_BLAS = harness.SYSTEM / "blas64/libblas64.so.3"


def exported(library: Path) -> set[str]:
    listing = subprocess.check_output(["nm", "-D", "--defined-only", library], text=True)
    return {line.split()[-1] for line in listing.splitlines()}


class HylaRun(harness.Case):
    def test_passes_on_arguments_input_and_status(self) -> None:
        outcome = run(HYLA_RUN, "sh", "-c", 'cat; echo "$0"; exit 7', "--help  x", stdin="in\n")
        self.assertEqual(outcome, (7, "in\n--help  x\n", ""))
        self.assertEqual(run(HYLA_RUN, "--", "echo", "--check").out, "--check\n")

    def test_passes_on_signals(self) -> None:
        self.assertEqual(run(HYLA_RUN, "sh", "-c", "kill -TERM $$").status, -signal.SIGTERM)

    def test_explains_misuse(self) -> None:
        for arguments, status, phrase in (
            ([], 125, "Usage"),
            (["--"], 125, "Usage"),
            (["--chek"], 125, "--chek"),
            (["--check", "true"], 125, "no program"),
            (["no-such-program"], 127, "no-such-program"),
            ([__file__ + "/"], 126, "drop_in_test"),
        ):
            outcome = run(HYLA_RUN, *arguments)
            self.assertEqual(outcome.status, status, arguments)
            self.assertIn(phrase, outcome.err)

    def test_help_explains_every_setting_that_check_reports(self) -> None:
        settings = re.findall(r"^HYLA_\w+", run(HYLA_RUN, "--check").out, re.MULTILINE)
        self.assertIn("HYLA_OFFLOAD", settings)
        usage = run(HYLA_RUN, "--help").out
        for setting in settings:
            self.assertIn(f"  {setting} ", usage)

    def test_check_reports_settings_and_why_there_is_no_gpu(self) -> None:
        outcome = run(HYLA_RUN, "--check", HYLA_MATH=" Fast", HYLA_OFFLOAD="yes", HYLA_DEVICE="99")
        self.assert_succeeded(outcome)
        for line in (
            r"HYLA_MATH +fast",
            r"HYLA_OFFLOAD +auto",
            r"CPU +OpenBLAS",
            r"GPU +none.*: .",
        ):
            self.assertRegex(outcome.out, line)
        self.assertIn("auto, always or never", outcome.err)

    def test_works_from_a_moved_prefix_through_a_link(self) -> None:
        with tempfile.TemporaryDirectory(suffix=" with blanks") as folder:
            moved = Path(folder)
            (moved / "bin").mkdir()
            (moved / "link").symlink_to(shutil.copy(HYLA_RUN, moved / "bin"))
            self.assertIn("is missing", run(moved / "link", "true").err)
            shutil.copytree(LIBRARIES, moved / "lib/hyla", symlinks=True)
            maps = run(moved / "link", "cat", "/proc/self/maps").out
            self.assertIn(f"{moved.resolve()}/lib/hyla/libhyla_preload.so", maps)
            self.assertNotRegex(maps, "libblas|openblas|libhyla_bridge")
            outcome = run(moved / "link", *ONE_CALL)
            self.assert_succeeded(outcome)
            self.assertEqual(outcome.counts("dgemm").calls, 1)

    def test_reaches_children_and_counts_once_when_nested(self) -> None:
        outcome = run(HYLA_RUN, "sh", "-c", '"$@"; exit $?', "sh", HYLA_RUN, *ONE_CALL)
        self.assert_succeeded(outcome)
        self.assertEqual(outcome.counts("dgemm").calls, 1)

    def test_check_says_where_cpu_work_goes(self) -> None:
        self.need(REFERENCE_BLAS, "libblas3")
        self.assertRegex(run(HYLA_RUN, "--check").out, "CPU .*the program's own under hyla-run")
        named = run(HYLA_RUN, "--check", HYLA_HOST_BLAS=REFERENCE_BLAS).out
        self.assertIn(f"{REFERENCE_BLAS}\n", named)
        self.assertNotIn("the program's own", named)


class Symbols(harness.Case):
    def test_defines_all_of_the_reference_and_nothing_private(self) -> None:
        self.need(REFERENCE_LAPACK, "liblapack3")
        ours = exported(LIBRARIES / "libblas.so.3")
        missing = (exported(REFERENCE_BLAS) | exported(REFERENCE_LAPACK)) - ours
        self.assertEqual({name for name in missing if "_MOD_" not in name}, set())
        self.assertEqual({name for name in ours if name.startswith(("_", "cuda", "open"))}, set())

    def test_the_launcher_brings_no_blas_name(self) -> None:
        self.assertEqual(
            exported(LIBRARIES / "libhyla_preload.so"),
            {"__gmon_start__", "hyla_shared_inside_flag"},
        )
        self.assertEqual(exported(LIBRARIES / "libhyla_bridge.so"), {"hyla_open_doors"})

    def test_has_the_names_of_a_later_lapack(self) -> None:
        """They are forwarded if the host has them, and refused by name if not."""
        ours = exported(LIBRARIES / "libblas.so.3")
        self.assertLessEqual({"cgedmd_", "dgedmdq_", "sgeqp3rk_", "zgemmtr_"}, ours)
        script = "from ctypes import *; CDLL('libblas.so.3').crscl_(*4 * [byref(c_int(0))])"
        outcome = run(*harness.REPLACEMENT, sys.executable, "-c", script)
        if "crscl_" in exported(harness.SYSTEM / "libopenblas.so.0"):
            self.assert_succeeded(outcome)
        else:
            self.assertEqual(outcome.status, 1)
            self.assertIn("crscl_ is missing from", outcome.err)

    def test_reference_lapack_binds_over_it(self) -> None:
        self.need(REFERENCE_LAPACK, "liblapack3")
        outcome = run("ldd", "-r", REFERENCE_LAPACK, LD_LIBRARY_PATH=LIBRARIES, LD_BIND_NOW="1")
        self.assertIn(f"{LIBRARIES}/libblas.so.3", outcome.out)
        self.assertNotIn("undefined symbol", outcome.out + outcome.err)


class ConformanceUnderTheLauncher(harness.Case):
    door = harness.LAUNCHER

    def offloaded(self, *command: str | Path, **variables: Any) -> harness.Outcome:
        return run(*self.door, *command, HYLA_OFFLOAD="always", **variables)

    def assert_on_cpu(self, outcome: harness.Outcome) -> None:
        self.assert_succeeded(outcome)
        for routine in ROUTINES:
            counts = outcome.counts(routine)
            self.assertTrue(counts.calls > 0 and counts.gpu == 0, f"{routine}\n{outcome.err}")

    def test_on_the_gpu(self) -> None:
        self.need_gpu()
        large = {"HYLA_TEST_LARGE": "1"} if harness.has_real_gpu() else {}
        outcome = self.offloaded(*IN_ONE_PROCESS, **large)
        self.assert_succeeded(outcome)
        self.assert_on_gpu(outcome, ROUTINES)
        self.assert_succeeded(self.offloaded(*CONFORMANCE, "--gtest_filter=*Fork*"))

    def test_with_offload_off(self) -> None:
        self.assert_on_cpu(run(*self.door, *CONFORMANCE, HYLA_OFFLOAD="never"))

    def test_without_a_gpu(self) -> None:
        outcome = self.offloaded(
            *IN_ONE_PROCESS, CUDA_VISIBLE_DEVICES="", HYLA_SIM_GPUS="no-driver"
        )
        self.assert_on_cpu(outcome)
        self.assertEqual(outcome.err.count("hyla: warning"), 1, outcome.err)

    def test_with_no_settings_says_nothing_and_leaves_cuda_alone(self) -> None:
        """Unlogged small calls take the short path to the host."""
        outcome = run(*self.door, *CONFORMANCE, HYLA_LOG="", HYLA_SIM_REPORT="1")
        self.assert_succeeded(outcome)
        self.assertEqual(outcome.err, "")

    def test_over_the_reference_libraries(self) -> None:
        """They call back by name at every level, and yet each call is counted once."""
        self.need(REFERENCE_LAPACK, "liblapack3")
        hosts: dict[str, Any] = {
            "HYLA_HOST_BLAS": REFERENCE_BLAS,
            "HYLA_HOST_LAPACK": REFERENCE_LAPACK,
        }
        # What a library does with a call that hyla has passed on as invalid is counted.
        command = (*self.door, *CONFORMANCE, "--gtest_filter=-*OutOfRange*")
        for log in ("off", "summary"):
            outcome = run(*command, HYLA_OFFLOAD="never", HYLA_LOG=log, **hosts)
            self.assert_succeeded(outcome)
        over_openblas = run(*command, HYLA_OFFLOAD="never")
        for routine in ROUTINES:
            self.assertEqual(outcome.counts(routine), over_openblas.counts(routine), routine)

    def test_turns_down_an_unusable_host(self) -> None:
        for host in ("no-such-library.so", LIBRARIES / "libblas.so.3", "libm.so.6", ILP64_BLAS):
            outcome = run(*self.door, *ONE_CALL, HYLA_HOST_BLAS=host)
            self.assert_succeeded(outcome)
            self.assertEqual(outcome.err.count("HYLA_HOST_BLAS is ignored"), 1, outcome.err)


class ConformanceOverTheReplacement(ConformanceUnderTheLauncher):
    door = harness.REPLACEMENT

    def test_under_the_launcher_too(self) -> None:
        outcome = run(HYLA_RUN, *self.door, *ONE_CALL)
        self.assert_succeeded(outcome)
        self.assertEqual(outcome.counts("dgemm").calls, 1)

    def test_through_a_link_in_another_folder(self) -> None:
        with tempfile.TemporaryDirectory() as folder:
            for name in ("libblas.so.3", "liblapack.so.3"):
                (Path(folder) / name).symlink_to(LIBRARIES / name)
            outcome = run(*harness.searching(Path(folder)), *ONE_CALL)
        self.assert_succeeded(outcome)
        self.assertEqual(outcome.counts("dgemm").calls, 1)


class Programs(harness.Case):
    def test_calls_across_dlclose_and_from_atexit(self) -> None:
        outcome = run(
            PROGRAMS / "hyla-lifetime", LIBRARIES / "libcblas.so.3", HYLA_OFFLOAD="always"
        )
        self.assert_succeeded(outcome)
        self.assertEqual(outcome.out, "8 11 16 23\n" * 4)
        self.assertEqual(outcome.counts("dgemm").calls, 4)
        self.assertGreaterEqual(outcome.counts("dgemm").gpu, 3 if harness.gpu_name() else 0)

    def test_the_search_path_serves_a_program_without_a_run_path(self) -> None:
        """It needs only libblas.so.3, and the system's may have no LAPACK."""
        self.need(REFERENCE_BLAS, "libblas3")
        with self.fortran_program(harness.HERE / "solve.f90", f"-L{LIBRARIES}", "-llapack") as path:
            outcome = run(*harness.searching(LIBRARIES, REFERENCE_BLAS.parent), HYLA_RUN, path)
        self.assert_succeeded(outcome)
        self.assertEqual(outcome.counts("dposv").calls, 1)

    def test_fortran_links_with_lblas_and_llapack(self) -> None:
        self.need_gpu()
        link = [f"-L{LIBRARIES}", f"-Wl,-rpath,{LIBRARIES}", "-llapack", "-lblas"]
        traps = "-ffpe-trap=invalid,zero,overflow"
        with self.fortran_program(harness.HERE / "solve.f90", traps, *link) as program:
            outcome = run(program, HYLA_OFFLOAD="always")
        self.assert_succeeded(outcome)
        self.assert_on_gpu(outcome, ["dsyrk", "dposv"])


if __name__ == "__main__":
    harness.main()
