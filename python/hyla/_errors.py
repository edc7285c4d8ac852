"""Why a routine has no result. Its inputs are as they were."""


class Unserved(Exception):
    """The original function can take the call, and will raise or warn in its own words."""


class Declined(Unserved):
    """The call is not worth the GPU, or the GPU could not do it."""


class NotFinite(Unserved):
    """An operand holds a NaN or an infinity."""


class NoConvergence(Unserved):
    """An iteration failed, as it does on a NaN or an infinity."""


class BadPivot(Unserved):
    """`info` is the pivot's 1-based position, in the first matrix of the stack that has one."""

    def __init__(self, info: int) -> None:
        super().__init__(info)
        self.info = info


class Singular(BadPivot):
    """A pivot is zero."""


class NotPositiveDefinite(BadPivot):
    """A pivot is not positive, or is NaN."""
