"""What the tables share: shapes, forms and runs of cells."""

from collections.abc import Iterable, Iterator

from .results import Row, Run, Shape

COMPLEX_PRECISIONS = ("cfloat", "cdouble")
MODES = ("ieee", "accurate", "fast")
MODE_HEADINGS = [f"`{mode}`" for mode in MODES]
LU_FORM = "pivoted"
QR_FORM = "householder"
SPECTRAL_FORM = "spectral"
NOT_MEASURED = "–"
# Its heading comes first. A line that is only a label stays as the page has it.
Table = Iterator[list[str]]


def square(n: int) -> Shape:
    return n, n


def cube(n: int) -> Shape:
    return n, n, n


def size(shape: Shape) -> str:
    if len(set(shape)) > 1:
        return "×".join(map(str, shape))
    return f"{shape[0]}{['', '²', '³'][len(shape) - 1]}"


def mode_cells(
    run: Run, routine: str, shape: Shape, form: str, peer: str, measured: Iterable[str] = MODES
) -> list[str]:
    """A cell for each math mode, and one for double."""
    return [
        run.in_mode(routine, mode, shape, form).against(peer)
        if mode in (*measured, "double")
        else NOT_MEASURED
        for mode in (*MODES, "double")
    ]


def in_default_mode(run: Run, routine: str, precision: str, shape: Shape, *tags: str) -> Row:
    mode = ["accurate"] if "float" in precision else []
    return run(routine, precision, shape, *tags, *mode)


def beside_cusolver(heading: str, rows: dict[str, Row]) -> Table:
    yield [heading, "Time, ms", "Tflop/s, against cuSOLVER", "Backward error, and cuSOLVER's"]
    for label, row in rows.items():
        yield [label, row.ms(), row.against("cuSOLVER"), row.errors("cuSOLVER")]
