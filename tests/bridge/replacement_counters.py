"""A pytest plugin that reports how many calls the Python package served, in each process."""

import sys


def pytest_unconfigure() -> None:
    for routine, calls in sys.modules["hyla._policy"].served.items():
        print(f"served: {routine} {calls}", file=sys.stderr)
