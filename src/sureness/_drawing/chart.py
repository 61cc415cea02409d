"""A figure as plain data, with the words that explain it."""

import re
import textwrap
from collections.abc import Iterable
from dataclasses import dataclass, field
from html import escape, unescape
from typing import Any
from unicodedata import east_asian_width

from sureness._core.codec import strict_json
from sureness._core.errors import InputError
from sureness._core.text import printable
from sureness._drawing.colours import FAINT, GRID, INK, MUTED

Spec = dict[str, Any]

FONT = "system-ui, -apple-system, 'Segoe UI', Roboto, 'Liberation Sans', sans-serif"
BREAK = "<br>"
LONGEST_NAME = 120
# The letters that fit across a figure on a phone.
LINE_WIDTH = 42
LINE_PIXELS = 16
# What the legend and the lower axis take of a figure's height.
FRAME_PIXELS = 100
# Our own key of an axis: its values are errors, which are stored with a minus sign.
NEGATED = "negated"

_AXIS = {
    "automargin": True,
    "gridcolor": GRID,
    "linecolor": FAINT,
    "zeroline": False,
    "tickangle": 0,
    "tickfont": {"size": 12, "color": MUTED},
    "title": {"font": {"size": 13, "color": MUTED}, "standoff": 10},
    "separatethousands": True,
    "exponentformat": "power",
    "minexponent": 6,
}
_LOOK = {
    "font": {"family": FONT, "size": 13, "color": INK},
    "paper_bgcolor": "#ffffff",
    "plot_bgcolor": "#ffffff",
    # Room for the usual ticks and legend: where Plotly must widen a margin, it draws all again.
    "margin": {"l": 60, "r": 16, "t": 38, "b": 52},
    "xaxis": _AXIS | {"showline": True, "ticks": "outside", "tickcolor": FAINT},
    "yaxis": _AXIS | {"ticklabelstandoff": 4},
    "legend": {
        "orientation": "h",
        "x": 0,
        "y": 1.02,
        "yanchor": "bottom",
        "font": {"size": 12},
        "bgcolor": "rgba(0,0,0,0)",
        "traceorder": "normal",
    },
    "hovermode": "closest",
    "hoverlabel": {"bgcolor": "#ffffff", "font": {"family": FONT, "color": INK}, "align": "left"},
}


class NothingToDraw(InputError):
    """The result lacks what this figure shows."""


@dataclass(frozen=True, kw_only=True)
class Chart:
    """A figure. Plain data costs a page no time in Plotly's validators.

    Attributes
    ----------
    title, caption, note
        Plain text: what it shows, how to read it, and what was left out of the drawing.
    wide
        Whether it needs a page's whole width.
    height
        In pixels. A figure is taller where the names down its side need it.
    least_width
        The pixels below which it must scroll rather than shrink.
    slider
        What `slider.js` needs to let a reader move the rows.
    lighting
        What `lighting.js` needs to light up the rows of a brush or a rule.
    ticks
        What `wrapping.js` needs to wrap the ticks that are shortened.
    own_controls
        Layout that stands in for those on a figure outside a page.
    """

    title: str
    caption: str
    traces: list[Spec]
    layout: Spec
    note: str = ""
    height: int = 380
    wide: bool = False
    least_width: int = 0
    slider: Spec | None = None
    lighting: Spec | None = None
    ticks: Spec | None = None
    own_controls: Spec = field(default_factory=dict)

    def __post_init__(self) -> None:
        if names := self.layout.get("yaxis", {}).get("ticktext"):
            # In lanes, a name has its marks under it.
            gap = 32 if "annotations" in self.layout else 6
            needed = FRAME_PIXELS + len(names) * (LINE_PIXELS * most_lines(names) + gap)
            object.__setattr__(self, "height", max(self.height, needed))

    def for_scripts(self) -> Spec:
        """Return what the page's own scripts add to the figure."""
        return strict_json({"slider": self.slider, "lighting": self.lighting, "ticks": self.ticks})

    def spec(self) -> Spec:
        """Return the figure for plotly.js, without its words."""
        layout = {"template": {"layout": _LOOK}, "height": self.height, "showlegend": True}
        spec: Spec = strict_json({"data": self.traces, "layout": layout | self.layout})
        for side in "xy":
            if spec["layout"].get(f"{side}axis", {}).pop(NEGATED, False):
                _mirror(spec, side)
        return spec

    def figure(self) -> Any:
        """Return a Plotly figure that carries its own title and note."""
        from plotly.graph_objects import Figure

        note = textwrap.wrap(self.note, 100)
        title = {
            "text": literal(self.title),
            "subtitle": {"text": "<br>".join(map(literal, note)), "font": {"color": MUTED}},
            "x": 0.01,
            "y": 1,
            "yref": "container",
            "yanchor": "top",
            "pad": {"t": 14, "b": 6 + 16 * max(len(note), 2) * bool(note)},
            "automargin": True,
        }
        # These buttons would upload the figure, with its rows, to Plotly's servers.
        modebar = {"remove": ["sendChartToCloud", "sendDataToCloud", "editInChartStudio"]}
        figure = Figure(self.spec()).update_layout(strict_json(self.own_controls))
        return figure.update_layout(title=title, height=self.height + 90, modebar=modebar)


def _mirror(spec: Spec, side: str) -> None:
    """Turn the sign of everything along the axis "x" or "y"."""
    axis = spec["layout"][f"{side}axis"]
    if "range" in axis:
        axis["range"] = sorted(-end for end in axis["range"])
    for trace in spec["data"]:
        trace[side] = [None if value is None else 0 - value for value in trace[side]]
        if whiskers := trace.get(f"error_{side}"):
            whiskers["array"], whiskers["arrayminus"] = whiskers["arrayminus"], whiskers["array"]


def clipped(text: str, longest: int) -> str:
    """Take the middle out of a long text, since names often differ at the end."""
    text, tail = printable(text), longest // 3
    return text if len(text) <= longest else f"{text[: longest - tail - 1]}…{text[-tail:]}"


def literal(text: str, width: int | None = None) -> str:
    """Return text that Plotly shows as typed, and not as HTML, TeX or a template.

    With a `width` it is wrapped, and shortened only if it is far longer than any name.
    """
    if width is not None:
        return wrapped(literal(clipped(text, max(LONGEST_NAME, 4 * width))), width)
    return escape(printable(text), quote=False).replace("$", "&#36;").replace("%{", "%&#123;")


def name(text: str) -> str:
    """Return a user's name for a legend or an axis."""
    return literal(text, LINE_WIDTH)


def wrapped(markup: str, width: int) -> str:
    """Break a `literal` text anew into lines of `width` letters, between words where it can."""
    lines = [""]
    for word in re.findall(r"[^ _]*[ _]+|[^ _]+", markup.replace(BREAK, "")):
        whole = letters(word.rstrip()) <= width
        for piece in [word] if whole else re.findall(r"<[^>]*>|&[^;]*;|.", word):
            if lines[-1] and letters((lines[-1] + piece).rstrip()) > width:
                lines.append("")
            lines[-1] += piece
    return BREAK.join(lines)


def letters(markup: str) -> float:
    """Return about how wide a `literal` text is, in small letters."""
    text = unescape(re.sub("<[^>]*>", "", markup))
    broad = sum(c.isupper() or c in "<>=+%&@#" for c in text)
    return len(text) + 0.3 * broad + sum(east_asian_width(c) in "WF" for c in text)


def most_lines(texts: Iterable[str]) -> int:
    return 1 + max((text.count(BREAK) for text in texts), default=0)
