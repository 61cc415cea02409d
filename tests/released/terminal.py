"""Running the command in this process, through `python -m sureness`."""

import io
import os
import runpy
import shlex
import shutil
import sys
from contextlib import chdir, contextmanager, redirect_stderr, redirect_stdout
from tempfile import TemporaryDirectory
from typing import NamedTuple
from unittest.mock import patch

from tests.released.data import MESSY_CSV


class Outcome(NamedTuple):
    code: int
    out: str
    err: str


def run(command):
    out, err, code = io.StringIO(), io.StringIO(), 0
    with (
        patch.object(sys, "argv", ["sureness", *shlex.split(command)]),
        patch.dict(os.environ, COLUMNS="100"),
        redirect_stdout(out),
        redirect_stderr(err),
    ):
        try:
            runpy.run_module("sureness", run_name="__main__")
        except SystemExit as stop:
            code = stop.code or 0
    return Outcome(code, out.getvalue(), err.getvalue())


def succeed(command):
    outcome = run(command)
    assert outcome.code == 0, outcome.err
    return outcome


@contextmanager
def beside_messy_csv():
    """Work in a new folder, so that outputs name the file without a path."""
    with TemporaryDirectory() as folder, chdir(folder):
        shutil.copy(MESSY_CSV, ".")
        yield
