"""The look that all figures share, and their way to bytes."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from textwrap import fill

from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure

# Okabe and Ito's colours. Series differ in their marker too, so that they survive a grey print.
BLUE, ORANGE, GREEN, VERMILION, PURPLE, SKY, GREY = (
    "#0072B2", "#E69F00", "#009E73", "#D55E00", "#CC79A7", "#56B4E9", "#666666",
)  # fmt: skip
LOOKS = {"chosen": (BLUE, "o"), "global": (ORANGE, "s"), "local": (GREEN, "^")}
LONGEST_LABEL = 32


@contextmanager
def house_style() -> Iterator[None]:
    """Build and save figures inside this. It keeps users' names, such as `$x_1$`, plain text."""
    with (
        rc_context(
            {
                "text.parse_math": False,
                "text.usetex": False,
                "axes.formatter.use_mathtext": False,
                "axes.formatter.useoffset": False,
                "font.size": 9,
                "axes.titlesize": 10,
                "axes.spines.top": False,
                "axes.spines.right": False,
                "legend.frameon": False,
                "pdf.fonttype": 42,  # Journals refuse the default, Type 3.
            }
        ),
        warnings.catch_warnings(),
    ):
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        yield


def new_axes(title: str, width: float = 6.5, height: float = 4.0) -> Axes:
    figure = Figure(figsize=(width, height), layout="constrained")
    figure.suptitle(fill(title, int(12 * width)), fontsize=11)
    return figure.subplots()


def legend_below(axes: Axes) -> None:
    """A legend that can cover no data."""
    axes.figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=4)


def shorten(name: object, longest: int = LONGEST_LABEL) -> str:
    """One line that keeps both ends of a long name, since related names differ at either."""
    text = " ".join(str(name).split())
    half = (longest - 1) // 2
    return text if len(text) <= longest else f"{text[:half]}…{text[-half:]}"


def to_bytes(axes: Axes, file_format: str = "png", dpi: int = 110) -> bytes:
    figure = axes.get_figure(root=True)
    assert figure is not None
    buffer = BytesIO()
    figure.savefig(buffer, format=file_format, dpi=dpi)
    figure.set_layout_engine("none")  # A second format needs no second layout.
    return buffer.getvalue()
