"""Colours that stay apart under the common kinds of colour blindness."""

import numpy as np

INK = "#1c2430"
MUTED = "#566070"
GREY = "#8b94a1"
FAINT = "#b9c0ca"
GRID = "#eceef2"

# The first six are Okabe and Ito's; the rest come from Paul Tol's muted scheme.
BLUE = "#0072b2"
ORANGE = "#e69f00"
GREEN = "#009e73"
RED = "#d55e00"
DISTINCT = (
    BLUE,
    ORANGE,
    GREEN,
    "#cc79a7",
    "#56b4e9",
    RED,
    "#332288",
    "#882255",
    "#ddcc77",
    "#222222",
)
# Points on viridis, for groups that have an order.
ORDERED = ("#440154", "#365c8d", "#1fa187", "#c2b500")

# Shapes and dashes repeat what colour says.
SYMBOLS = (
    "circle",
    "square",
    "triangle-up",
    "diamond",
    "triangle-down",
    "cross",
    "pentagon",
    "x",
    "star",
    "hourglass",
)
DASHES = ("solid", "dash", "dot", "dashdot", "longdash")


def translucent(colour: str, opacity: float) -> str:
    red, green, blue = bytes.fromhex(colour[1:])
    return f"rgba({red},{green},{blue},{opacity:.2f})"


def tint(colour: str, strength: float) -> str:
    """Mix a colour with white, for lines that can't be translucent."""
    return "#" + bytes(round(255 - (255 - c) * strength) for c in bytes.fromhex(colour[1:])).hex()


def ramp(count: int) -> list[str]:
    """Return colours from light to dark, for lines that have an order."""
    stops = np.array([list(bytes.fromhex(colour[1:])) for colour in ORDERED])
    places = np.linspace(0, len(stops) - 1, count)[::-1]
    mixed = np.array([np.interp(places, range(len(stops)), channel) for channel in stops.T])
    return ["#" + bytes(colour.tolist()).hex() for colour in mixed.T.round().astype(int)]


def series(index: int) -> tuple[str, str]:
    """Return the colour and dash of one among several lines."""
    return DISTINCT[index % len(DISTINCT)], DASHES[(index + index // len(DISTINCT)) % len(DASHES)]
