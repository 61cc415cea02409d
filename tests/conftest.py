import gc
import json
import shlex
from dataclasses import dataclass

import numpy as np
import pytest
from hypothesis import settings
from sklearn.datasets import load_diabetes, load_iris

import sureness.report  # noqa: F401  # now, so that it never binds the stand-in of `no_page`
from sureness._cli.app import GARBAGE_OBJECTS, main

gc.set_threshold(GARBAGE_OBJECTS)  # as the command does, and for the same reason
settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")


@dataclass
class Outcome:
    code: int
    out: str
    err: str

    @property
    def json(self):
        assert self.code == 0, self.err
        return json.loads(self.out, parse_constant=lambda name: pytest.fail(f"{name} is not JSON"))


@pytest.fixture
def cli(capsys):
    """Run `cli("measure iris --json", more, arguments)` in this process. A traceback fails."""

    def run(command, *arguments):
        with pytest.raises(SystemExit) as stop:
            main([*shlex.split(command), *map(str, arguments)])
        return Outcome(stop.value.code, *capsys.readouterr())

    return run


@pytest.fixture
def no_page(monkeypatch):
    """`--out` leaves report.html empty. Drawing it can take longer than the study."""
    monkeypatch.setattr("sureness._drawing.page.render", lambda *_, **__: "")


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def iris():
    return load_iris(return_X_y=True)


@pytest.fixture
def diabetes():
    return load_diabetes(return_X_y=True)
