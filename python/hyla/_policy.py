"""Whether a call on numpy arrays earns the GPU.

A caller makes only the cheap test: if `array.size < _policy.small` for every operand, it runs the
original function. Otherwise it calls `_routines`, which asks here and may raise `Declined`.
"""

import os
import sys
from collections import Counter

#: How many calls of each routine of `_routines` the GPU has run, by name; a bad pivot counts.
served: Counter[str] = Counter()

#: HYLA_OFFLOAD's value: "auto", "always" or "never".
offload = "auto"

#: Operands of fewer entries are never worth the GPU. Read it as `_policy.small`, since it changes.
small = 0


def set_offload(value: str) -> None:
    """Overrides HYLA_OFFLOAD."""
    global offload, small
    offload = value
    small = {"always": 1, "never": sys.maxsize}.get(value, 1 << 16)


set_offload(os.environ.get("HYLA_OFFLOAD", "auto").strip().lower())
