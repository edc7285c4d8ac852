"""Dense linear algebra on NVIDIA GPUs.

`hyla.linalg` has the routines, and `hyla.accelerate()` serves numpy's and scipy's from them.
"""

# The import hook loads this as every interpreter starts, so it imports nothing until it is asked.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from hyla import linalg
    from hyla._accelerate import accelerate

__all__ = ["accelerate", "linalg"]


def __getattr__(name: str) -> object:
    from importlib import import_module

    if name == "linalg":
        return import_module("hyla.linalg")
    if name == "accelerate":
        return import_module("hyla._accelerate").accelerate
    raise AttributeError(f"module 'hyla' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
