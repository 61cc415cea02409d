"""`sureness report`."""

from pathlib import Path
from typing import Annotated

import typer

from sureness._cli.terminal import say
from sureness._core.text import printable


def report(
    folder: Annotated[
        Path, typer.Argument(metavar="FOLDER", help="A result that --out or save() wrote.")
    ],
    out: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Write the page here. Default: FOLDER/report.html."),
    ] = None,
    row_values: Annotated[
        bool,
        typer.Option(help="Show the values of single rows. Leave them out to share the page."),
    ] = True,
) -> None:
    """Show me a saved result.

    Writes one HTML page that opens offline, and prints its path. It needs only the folder, not the
    data.
    """
    from sureness.report import write

    print(printable(str(write(folder, out, row_values=row_values))))
    if not row_values:
        say("Share the page alone: the other files in the folder may still hold row values.")
