"""Puts hyla behind numpy.linalg's and scipy.linalg's functions.

Every Python process under hyla-run imports this as it starts, so it imports next to nothing until
the program asks for one of those packages.
"""

import importlib
import sys

from hyla._accelerate.watcher import Watcher

_REPLACEMENTS = {
    "numpy.linalg": "hyla._accelerate.numpy_linalg",
    "scipy.linalg": "hyla._accelerate.scipy_linalg",
}


def _splice(package: str) -> None:
    from hyla._accelerate import splicing

    replacements = importlib.import_module(_REPLACEMENTS[package]).REPLACEMENTS
    splicing.splice(sys.modules[package], replacements)


_watcher = Watcher(set(_REPLACEMENTS), _splice)


def accelerate(enabled: bool = True) -> None:
    """Serves large calls of numpy.linalg and scipy.linalg from the GPU; `False` undoes it.

    It holds for the whole process, for modules that are imported already and for those to come.
    `hyla-run python script.py` does the same unasked, and also serves `@` and child processes.
    """
    if enabled and _watcher not in sys.meta_path:
        sys.meta_path.insert(0, _watcher)
        for package in _REPLACEMENTS:
            if sys.modules.get(package):
                _splice(package)
    elif not enabled and _watcher in sys.meta_path:
        sys.meta_path.remove(_watcher)
        # If it has not been imported, nothing is spliced, and it would bring numpy with it.
        if splicing := sys.modules.get("hyla._accelerate.splicing"):
            splicing.restore()
