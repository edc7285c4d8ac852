"""Stacks of matrices as `_core` takes them: an address, a type, and where the entries lie."""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

Order = Literal["C", "F"]

#: The bytes of each type, by numpy's letter. "i" is for pivots.
ITEMSIZES = {"f": 4, "d": 8, "F": 8, "D": 16, "i": 4}


class View(NamedTuple):
    """Distances count entries. One matrix stands for a whole stack of equal ones."""

    address: int
    type: str
    rows: int
    cols: int
    ld: int
    row_major: bool
    stride: int
    members: int

    @property
    def size(self) -> int:
        return self.rows * self.cols * self.members

    @property
    def order(self) -> Order:
        return "C" if self.row_major else "F"

    def is_packed(self, order: Order) -> bool:
        """Whether it lies in that order without gaps."""
        return self == packed(self.address, self.type, self.rows, self.cols, self.members, order)

    def reshaped(self, rows: int, cols: int) -> "View":
        """The entries of a packed view, as one column-major matrix."""
        return packed(self.address, self.type, rows, cols, 1, "F")

    def corner(self, rows: int, cols: int) -> "View":
        """The top left of each member."""
        return self._replace(rows=rows, cols=cols)

    def block(self, row: int, col: int, rows: int, cols: int) -> "View":
        """Of each member, from that entry on."""
        offset = row * self.ld + col if self.row_major else row + col * self.ld
        return self.corner(rows, cols)._replace(
            address=self.address + offset * ITEMSIZES[self.type]
        )

    def each(self) -> Iterator["View"]:
        """The members, one by one."""
        step = self.stride * ITEMSIZES[self.type]
        for index in range(self.members):
            yield self._replace(address=self.address + index * step, members=1)

    def diagonal(self) -> "View":
        """Of square matrices, as a row."""
        return self._replace(rows=1, ld=self.ld + 1, row_major=False)

    def real_parts(self) -> "View":
        """Of such a row."""
        parts = 2 if self.type.isupper() else 1
        return self._replace(type=self.type.lower(), ld=self.ld * parts, stride=self.stride * parts)


def packed(address: int, type: str, rows: int, cols: int, members: int, order: Order) -> View:
    row_major = order == "C" and rows > 1 and cols > 1
    return View(
        address,
        type,
        rows,
        cols,
        (cols if row_major else rows) or 1,
        row_major,
        rows * cols,
        members,
    )


def strided(address: int, type: str, shape: Sequence[int], strides: Sequence[int]) -> View | None:
    """An array of two axes or more. None unless hyla can read it as it lies."""
    rows, cols = shape[-2:]
    members, stride = 1, 0
    for axis in range(len(shape) - 3, -1, -1):
        if members == 1:
            stride = strides[axis]
        elif shape[axis] > 1 and strides[axis] != stride * members:
            return None
        members *= shape[axis]
    if rows * cols * members == 0:
        return packed(address, type, rows, cols, members, "F")
    if stride < 0 or address % ITEMSIZES[type]:
        return None
    if stride == 0 or members == 1:
        members, stride = 1, rows * cols

    down = strides[-2] if rows > 1 else 1
    across = strides[-1] if cols > 1 else rows if down == 1 else 1
    if down == 1 and across >= rows:
        return View(address, type, rows, cols, across, False, stride, members)
    if across == 1 and down >= cols:
        return View(address, type, rows, cols, down, True, stride, members)
    return None
