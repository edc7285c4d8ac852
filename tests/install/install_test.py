"""Uses hyla from outside its checkout: as a moved tarball, a .deb, a wheel and a git URL."""

import os
import re
import shlex
import shutil
import subprocess
import tempfile
import unittest
import zipfile
from pathlib import Path

BUILD = Path(os.environ["HYLA_TEST_BUILD"])
CONSUMER = Path(__file__).resolve().parent / "consumer"
SOURCE = CONSUMER.parents[2]
CACHE = dict(re.findall(r"^(\w+):\w+=(.*)$", (BUILD / "CMakeCache.txt").read_text(), re.MULTILINE))
CMAKE = CACHE["CMAKE_COMMAND"]
CPACK = [CACHE["CMAKE_CPACK_COMMAND"], "--config", BUILD / "CPackConfig.cmake"]
PIP_PYTHON = Path(CACHE["HYLA_PIP_PYTHON"])
# Another build that has these settings shares objects with this one, through ccache.
SHARED = (
    r"CMAKE_(BUILD_TYPE|(C|CXX|CUDA)_COMPILER|COMPILE_WARNING_AS_ERROR)|HYLA_CUDA_ARCHITECTURES"
)
INHERITED = {name: value for name, value in CACHE.items() if re.fullmatch(SHARED, name)}
# It has no precompiled header, and so compiles the C++ afresh, where only the build is on trial.
INHERITED["CMAKE_CXX_FLAGS_RELEASE"] = "-O0"


def run(*command, **variables):
    environment = {name: value for name, value in os.environ.items() if name[:5] != "HYLA_"}
    result = subprocess.run(
        [str(word) for word in command],
        env=environment | {name: str(value) for name, value in variables.items()},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        check=False,
    )
    assert result.returncode == 0, f"{command} returned {result.returncode}:\n{result.stdout}"
    return result.stdout


class Case(unittest.TestCase):
    work: Path

    @classmethod
    def setUpClass(cls):
        cls.work = Path(tempfile.mkdtemp(prefix="hyla-install-"))
        cls.addClassCleanup(shutil.rmtree, cls.work)

    @classmethod
    def pack(cls, generator, pattern):
        run(*CPACK, "-D", "CPACK_HYLA_LOCAL=ON", "-G", generator, "-B", cls.work)
        return next(cls.work.glob(pattern))

    def configure(self, **settings):
        settings["CMAKE_CXX_COMPILER"] = CACHE["CMAKE_CXX_COMPILER"]
        options = [f"-D{name}={value}" for name, value in settings.items()]
        tree = self.work / "consumer"
        run(CMAKE, "-S", CONSUMER, "-B", tree, "-G", CACHE["CMAKE_GENERATOR"], *options)
        return tree

    def link_factor(self, *flags):
        program = self.work / "factor"
        run(CACHE["CMAKE_C_COMPILER"], CONSUMER / "factor.c", "-o", program, *flags)
        return program

    def assert_solves(self, *command, **variables):
        expected = "^info 0, x = 1 2\nz = 1.000 2.000\ncaught .*potrf"
        self.assertRegex(run(*command, **variables), expected)

    def assert_factors(self, *command, **variables):
        output = run(*command, HYLA_LOG="summary", **variables)
        self.assertIn("info 0, l = 2 1 3\n", output)
        self.assertIn("hyla: dpotrf calls=1", output)


class Tarball(Case):
    prefix: Path

    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        run("tar", "-xf", cls.pack("TGZ", "*.tar.gz"), "-C", cls.work)
        cls.prefix = next(cls.work.glob("hyla-*/bin")).parent.rename(cls.work / "moved prefix")

    def flags(self, package):
        search = self.prefix / "lib/pkgconfig"
        return shlex.split(run("pkg-config", "--cflags", "--libs", package, PKG_CONFIG_PATH=search))

    def test_find_package(self):
        tree = self.configure(CMAKE_PREFIX_PATH=self.prefix)
        run(CMAKE, "--build", tree)
        self.assert_solves(tree / "solve")

    def test_pkg_config(self):
        program = self.work / "solve"
        compiler = [CACHE["CMAKE_CXX_COMPILER"], "-std=c++20"]
        run(*compiler, CONSUMER / "solve.cpp", "-o", program, *self.flags("hyla"))
        self.assert_solves(program, LD_LIBRARY_PATH=self.prefix / "lib")
        self.assert_factors(self.link_factor(*self.flags("hyla-blas")))

    def test_programs(self):
        self.assert_factors(self.prefix / "bin/hyla-run", self.link_factor("-llapack"))
        self.assertIn("hyla-bench", run(self.prefix / "bin/hyla-bench", "--help"))

    def test_exports_only_what_the_headers_declare(self):
        library = self.prefix / "lib/libhyla.so"
        self.assertIn("soname: [libhyla.so.0]", run("readelf", "-d", library, LC_ALL="C"))
        headers = "".join(file.read_text() for file in (self.prefix / "include/hyla").iterdir())
        private = (SOURCE / "src/api" / name for name in ("unpublished.hpp", "scanner.hpp"))
        for_python = re.findall(r"HYLA_API (?:void )?(\w+)", "".join(map(Path.read_text, private)))
        symbols = run("nm", "-D", "--defined-only", "--demangle", library).splitlines()
        self.assertGreater(len(symbols), 50)
        for symbol in symbols:
            self.assertIn("hyla::", symbol)
            for unpublished, name in re.findall(r"hyla::(unpublished::)?(\w+)", symbol):
                self.assertTrue(name in (for_python if unpublished else headers), symbol)
            self.assertNotRegex(symbol, r"hyla::(runtime|kernels|blas|lapack|host|offload|api)::")

    def test_refers_to_nothing_outside_itself(self):
        for file in [*self.prefix.glob("bin/*"), *self.prefix.glob("lib/**/*.*")]:
            self.assertIn(self.prefix.resolve(), file.resolve(strict=True).parents)
            content = file.read_bytes()
            text = run("readelf", "-d", file) if content[:4] == b"\x7fELF" else content.decode()
            self.assertNotRegex(text, f"{re.escape(str(SOURCE))}|{re.escape(str(BUILD))}|libcu")


@unittest.skipUnless(Path(CACHE["HYLA_SHLIBDEPS"]).exists(), "this system has no dpkg-dev")
class Deb(Case):
    """Installs into a scratch root, where stand-ins play the distribution's BLAS and LAPACK."""

    def test_life_cycle(self):
        package = self.pack("DEB", "*.deb")
        self.assertIn("libopenblas0", run("dpkg-deb", "--field", package, "Depends"))

        triplet = run("dpkg-architecture", "-qDEB_HOST_MULTIARCH").strip()
        root = self.work / "root"
        system = root / "usr/lib" / triplet
        for folder in (system, root / "var/lib/dpkg/alternatives", root / "etc/alternatives"):
            folder.mkdir(parents=True)
        search = f"{os.environ['PATH']}:/usr/sbin:/sbin"
        names = ["libblas.so.3", "liblapack.so.3"]

        def dpkg(*arguments):
            force = "--force-depends,script-chrootless,not-root"
            run("dpkg", f"--root={root}", f"--log={root}/log", force, *arguments, PATH=search)

        def alternatives(*arguments):
            run("update-alternatives", "--root", root, *arguments)

        def selected():
            return [str((root / f"etc/alternatives/{n}-{triplet}").readlink()) for n in names]

        others = [f"/usr/lib/other-{name}" for name in names]
        ours = ["/usr/lib/hyla/libblas.so.3", "/usr/lib/hyla/alternatives/liblapack.so.3"]
        for name, other in zip(names, others, strict=True):
            (root / other[1:]).touch()
            alternatives("--install", f"/usr/lib/{triplet}/{name}", f"{name}-{triplet}", other, 10)

        dpkg("--install", package)
        self.assertEqual(selected(), others)
        for name, library in zip(names, ours, strict=True):
            alternatives("--set", f"{name}-{triplet}", library)
        dpkg("--install", package)
        self.assertEqual(selected(), ours)

        # The real links are absolute, so they lead out of the scratch root. These do not.
        links = root / "usr/lib/links"
        links.mkdir()
        for name, library in zip(names, ours, strict=True):
            (links / name).symlink_to(root / library[1:])
        run("ldconfig", "-n", links, PATH=search)
        self.assertEqual((links / names[0]).readlink(), root / ours[0][1:])
        self.assert_factors(self.link_factor("-llapack"), LD_LIBRARY_PATH=links)

        dpkg("--remove", "hyla")
        self.assertEqual(selected(), others)
        self.assertFalse((root / "usr/lib/hyla").exists())


@unittest.skipIf(CACHE["HYLA_CUDA_ARCHITECTURES"], "this build names its architectures")
class LocalBuild(Case):
    def test_is_not_packaged(self) -> None:
        with self.assertRaisesRegex(AssertionError, "chosen for this machine"):
            run(*CPACK, "-G", "TGZ", "-B", self.work)


@unittest.skipUnless((SOURCE / ".git").exists(), "this is not a git checkout")
class FetchContent(Case):
    def test_builds_the_library_alone(self):
        settings = dict(INHERITED)
        if launcher := CACHE.get("HYLA_LAUNCHER"):
            settings |= {f"CMAKE_{name}_COMPILER_LAUNCHER": launcher for name in ("CXX", "CUDA")}
        commit = run("git", "-C", SOURCE, "rev-parse", "HEAD").strip()
        tree = self.configure(HYLA_URL=SOURCE.as_uri(), HYLA_COMMIT=commit, **settings)
        self.assertTrue((tree / "_deps/hyla-src/include/hyla/hyla.hpp").exists())

        # The checkout has the same sources, and ccache has their objects already.
        self.configure(FETCHCONTENT_SOURCE_DIR_HYLA=SOURCE)
        run(CMAKE, "--build", tree, "--parallel", os.environ.get("CMAKE_BUILD_PARALLEL_LEVEL", 2))
        self.assert_solves(tree / "solve")
        built = {folder.name for folder in (tree / "_deps/hyla-build").iterdir()}
        self.assertFalse(built & {"bin", "sim", "tests", "bench", "examples", "lapack_bridge"})


class Installed(Case):
    """What holds once pip has put hyla into a new environment."""

    environment: Path

    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.environment = cls.work / "an environment"
        run(PIP_PYTHON, "-m", "venv", "--without-pip", cls.environment)

    @classmethod
    def pip(cls, *arguments, **variables):
        python = cls.environment / "bin/python"
        return run(PIP_PYTHON, "-m", "pip", "--python", python, *arguments, **variables)

    def python(self, *arguments, launched=False, **variables):
        launcher = [self.environment / "bin/hyla-run"] * launched
        python = self.environment / "bin/python"
        return run("env", "-C", self.work, *launcher, python, "-I", *arguments, **variables)

    def test_the_main_job(self):
        """With the GPU hidden, and then with whatever this machine has."""
        forced = {"HYLA_OFFLOAD": "always", "HYLA_LOG": "summary"}
        for variables in ({"CUDA_VISIBLE_DEVICES": "-1"}, {}):
            output = self.python(CONSUMER / "solve.py", launched=True, **forced, **variables)
            self.assertIn("solved; replaced: True\n", output)
            self.assertIn("hyla: dgemm calls=1", output)
            mapped = re.findall(r"^mapped (.*)", output, re.MULTILINE)
            for name in ("libhyla.so.0", "libhyla_bridge.so"):
                self.assertIn(name, [Path(path).name for path in mapped])
            for path in mapped:
                self.assertNotRegex(Path(path).name, "^lib(openblas|blas|lapack|cudart)")
                if Path(path).name.startswith("libhyla"):
                    self.assertTrue(Path(path).is_relative_to(self.environment), path)

    def test_it_changes_nothing_unasked(self):
        script = "import sys, scipy.linalg; print([name for name in sys.modules if 'hyla' in name])"
        self.assertEqual(self.python("-c", script), "[]\n")
        self.assertIn("solved; replaced: False\n", self.python(CONSUMER / "solve.py"))

    def test_check(self):
        report = run(self.environment / "bin/hyla-run", "--check")
        self.assertRegex(report, "CPU +the program's own libraries")
        self.assertNotIn("warning", report)


class Wheel(Installed):
    """Built as FetchContent builds, so that ccache has most objects; and with no network."""

    wheel: Path

    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        settings = INHERITED | {"CMAKE_DISABLE_PRECOMPILE_HEADERS": "ON"}
        options = [
            f"--config-settings=cmake.define.{name}={value}" for name, value in settings.items()
        ]
        options += ["--no-build-isolation", "--no-deps", "--wheel-dir", str(cls.work)]
        run(PIP_PYTHON, "-m", "pip", "wheel", *options, SOURCE)
        cls.wheel = next(cls.work.glob("hyla-*.whl"))

        packages = next(cls.environment.glob("lib/*/site-packages"))
        for pattern in ("numpy*", "scipy*"):
            for entry in PIP_PYTHON.parents[1].glob(f"lib/*/site-packages/{pattern}"):
                (packages / entry.name).symlink_to(entry)
        cls.pip("install", "--no-index", cls.wheel)

    def test_contents(self):
        with zipfile.ZipFile(self.wheel) as wheel:
            names = wheel.namelist()
        self.assertLessEqual({"hyla.pth", "hyla/py.typed", "hyla/_core.pyi"}, set(names))
        self.assertEqual([name for name in names if "libblas" in name or ".pyc" in name], [])


@unittest.skipUnless((SOURCE / ".git").exists(), "this is not a git checkout")
class PipFromGit(Installed):
    """It compiles everything, and fetches what it needs from the package index."""

    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.pip("install", f"git+{SOURCE.as_uri()}")


if __name__ == "__main__":
    unittest.main()
