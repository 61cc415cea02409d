"""A result in plain words, for a terminal, a notebook or a page."""

from dataclasses import dataclass, replace
from html import escape

from sureness._core.text import printable, wrapped


@dataclass(frozen=True)
class Summary:
    """The answer, and what stands behind it. Every string is plain text.

    Attributes
    ----------
    headline
        The answer in a sentence or two.
    verdict
        The result's own, as the glossary has it, or "".
    next_step
        What to do now, unless the headline says it.
    facts
        Pairs of a name and its value in words.
    table
        Rows of cells, the first being the header.
    lines
        Text to show line by line, such as rules or a formula.
    notes
        Caveats.
    details
        More evidence, which `text` gives on request and a page further down.
    methods
        A paragraph to quote in a paper, with which a page ends.
    """

    headline: str
    facts: tuple[tuple[str, str], ...] = ()
    table: tuple[tuple[str, ...], ...] = ()
    lines: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    details: "Summary | None" = None
    methods: str = ""
    verdict: str = ""
    next_step: str = ""

    def text(self, width: int = 100, *, details: bool = False) -> str:
        name_width = max((len(printable(name)) for name, _ in self.facts), default=0)
        blocks = [
            [wrapped(self.headline, width)] if self.headline else [],
            [wrapped(line, width, "  ", "      ") for line in self.lines],
            self._aligned_table(),
            [
                wrapped(value, width, f"  {printable(name):{name_width}}  ")
                for name, value in self.facts
            ],
            [wrapped(note, width) for note in (*self.notes, self.next_step) if note],
            [self.details.text(width)] if details and self.details else [],
        ]
        return "\n\n".join("\n".join(block) for block in blocks if block)

    def html(self) -> str:
        parts = [f"<p><strong>{escape(self.headline)}</strong></p>"]
        if self.lines:
            lines = escape("\n".join(self.lines))
            parts.append(f'<pre style="white-space:pre-wrap">{lines}</pre>')
        if self.table:
            body = "".join(_html_row(row, heads=0) for row in self.table[1:])
            parts.append(f"<table>{_html_row(self.table[0], len(self.table[0]))}{body}</table>")
        if self.facts:
            parts.append(f"<table>{''.join(_html_row(fact, 1) for fact in self.facts)}</table>")
        parts += [f"<p>{escape(note)}</p>" for note in (*self.notes, self.next_step) if note]
        # Notebooks would otherwise typeset a label that holds two dollar signs.
        return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'

    def _without_lines(self, why: str) -> "Summary":
        return replace(self, lines=(), notes=(*self.notes, why))

    def _aligned_table(self) -> list[str]:
        rows = [[printable(cell) for cell in row] for row in self.table]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        return [
            "  " + "  ".join(cell.ljust(w) for cell, w in zip(row, widths, strict=True)).rstrip()
            for row in rows
        ]


def _html_row(cells: tuple[str, ...], heads: int) -> str:
    tags = ["th"] * heads + ["td"] * (len(cells) - heads)
    shown = (
        f'<{tag} style="text-align:left">{escape(cell)}</{tag}>'
        for tag, cell in zip(tags, cells, strict=True)
    )
    return f"<tr>{''.join(shown)}</tr>"
