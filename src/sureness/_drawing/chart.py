"""A figure as plain data, with the words that explain it."""

import textwrap
from dataclasses import dataclass, field
from html import escape
from typing import Any

from sureness._core.codec import strict_json
from sureness._core.errors import InputError
from sureness._core.text import printable
from sureness._drawing.colours import FAINT, GRID, INK, MUTED

Spec = dict[str, Any]

FONT = "system-ui, -apple-system, 'Segoe UI', Roboto, 'Liberation Sans', sans-serif"
LONGEST_NAME = 40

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
    least_width
        The pixels below which it must scroll rather than shrink.
    slider
        What `slider.js` needs to let a reader move the rows. Such a figure opens its page.
    lighting
        What `lighting.js` needs to light up the rows of a brush or a rule.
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
    own_controls: Spec = field(default_factory=dict)

    def spec(self) -> Spec:
        """Return the figure for plotly.js, without its words."""
        layout = {"template": {"layout": _LOOK}, "height": self.height, "showlegend": True}
        return strict_json({"data": self.traces, "layout": layout | self.layout})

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


def clipped(text: str, longest: int) -> str:
    """Take the middle out of a long text, since names often differ at the end."""
    text, tail = printable(text), longest // 3
    return text if len(text) <= longest else f"{text[: longest - tail - 1]}…{text[-tail:]}"


def literal(text: str, longest: int | None = None) -> str:
    """Return text that Plotly shows as typed, and not as HTML, TeX or a template."""
    text = printable(text) if longest is None else clipped(text, longest)
    return escape(text, quote=False).replace("$", "&#36;").replace("%{", "%&#123;")


def name(text: str) -> str:
    """Return a user's name for a legend or an axis."""
    return literal(text, LONGEST_NAME)
