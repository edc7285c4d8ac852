"""scikit-build-core, with NVIDIA's wheels for a compiler on a machine that has no CUDA 13."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from scikit_build_core import build
from scikit_build_core.build import build_sdist, get_requires_for_build_sdist

__all__ = [
    "build_sdist",
    "build_wheel",
    "get_requires_for_build_sdist",
    "get_requires_for_build_wheel",
]

CUDA_WHEELS = "cuda-toolkit[nvcc,cudart,crt,nvvm,cccl,nvtx]==13.0.2"

Settings = dict[str, str | list[str]] | None


def has_cuda_13() -> bool:
    """Looks where Toolchain.cmake does."""
    if os.environ.get("CUDACXX"):
        return True
    search = [".deps/cuda/bin", os.environ.get("PATH", ""), "/usr/local/cuda/bin"]
    if not (nvcc := shutil.which("nvcc", path=os.pathsep.join(search))):
        return False
    banner = subprocess.run([nvcc, "--version"], capture_output=True, text=True, check=False)
    release = re.search(r"release (\d+)", banner.stdout)
    return release is not None and int(release[1]) >= 13


def use_cuda_wheels() -> None:
    """CMake and nvcc expect a toolkit's usual names, which the wheels lack."""
    toolkits = (Path(folder, "nvidia/cu13") for folder in sys.path)
    if toolkit := next((each for each in toolkits if (each / "bin/nvcc").exists()), None):
        for link, target in (("lib64", "lib"), ("lib/libcudart.so", "libcudart.so.13")):
            if not (toolkit / link).exists():
                (toolkit / link).symlink_to(target)
        os.environ["CUDACXX"] = str(toolkit / "bin/nvcc")


def get_requires_for_build_wheel(config_settings: Settings = None) -> list[str]:
    compiler = [] if has_cuda_13() else [CUDA_WHEELS]
    return [*build.get_requires_for_build_wheel(config_settings), *compiler]


def build_wheel(
    wheel_directory: str, config_settings: Settings = None, metadata_directory: str | None = None
) -> str:
    if not has_cuda_13():
        use_cuda_wheels()
    return build.build_wheel(wheel_directory, config_settings, metadata_directory)
