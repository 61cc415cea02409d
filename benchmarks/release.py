"""The released code, unpacked from git, for benchmarks that set today's beside it."""

import os
import subprocess
import tarfile
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory

RELEASE = "8edecee"


@contextmanager
def released_environment():
    """Yield the environment in which Python imports the release as `sureness`."""
    archive = subprocess.check_output(
        ["git", "archive", RELEASE, "src"], cwd=Path(__file__).parents[1]
    )
    with TemporaryDirectory() as folder, tarfile.open(fileobj=BytesIO(archive)) as files:
        files.extractall(folder, filter="data")
        yield os.environ | {"PYTHONPATH": f"{folder}/src"}
