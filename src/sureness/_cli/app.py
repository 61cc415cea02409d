"""The `sureness` command."""

import atexit
import gc
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import Annotated

import typer

from sureness._cli.flags import with_flag_groups
from sureness._cli.help import VERBS, Verb, Verbs
from sureness._cli.terminal import say, terminal
from sureness._core import VERSION
from sureness._core.errors import SurenessError, message_of

GARBAGE_OBJECTS = 500_000
BAD_INPUT = 2

app = typer.Typer(
    cls=Verbs,
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"sureness {VERSION}")
        raise typer.Exit


@app.callback()
def _sureness(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """How many labels do I need, which ones, and how sure can I be?"""


for _verb in VERBS:
    app.command(cls=Verb)(with_flag_groups(getattr(import_module(f"sureness._cli.{_verb}"), _verb)))
_command = typer.main.get_command(app)


def main(arguments: Sequence[str] | None = None) -> None:
    """Run one verb, and exit: 0 when done, 1 if --check fails, 2 for bad input, 130 on Ctrl-C."""
    if arguments is None:
        # Collecting garbage among the libraries' own objects, as they load and at exit, takes a
        # fifth of a short command's time.
        gc.set_threshold(GARBAGE_OBJECTS)
        atexit.register(gc.freeze)
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    with terminal(arguments):
        try:
            _command(arguments, prog_name="sureness")
        except SurenessError as error:
            say(message_of(error, "terminal"), "Error: ")
            sys.exit(BAD_INPUT)
