"""The command in a process of its own. Each costs seconds, so tests share them."""

import os
import subprocess
import sys

PATIENCE_SECONDS = 300


def start(*arguments, **options):
    """Start Python with the import path of this process."""
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    command = [sys.executable, *map(str, arguments)]
    return subprocess.Popen(command, env=environment, **pipes | options)


def finish(process):
    """Return the exit code, stdout and stderr."""
    try:
        out, err = process.communicate(timeout=PATIENCE_SECONDS)
    finally:
        process.kill()
    return process.returncode, out, err
