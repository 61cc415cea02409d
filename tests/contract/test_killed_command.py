"""Workers end with the command that started them."""

import os
import subprocess
import time
from contextlib import suppress

import psutil

from tests.contract import processes
from tests.contract.verbs import BY_NAME


def wait_until(condition, seconds):
    deadline = time.monotonic() + seconds
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.05)


def alive(family):
    def running(process):
        with suppress(psutil.NoSuchProcess):
            return process.is_running() and process.status() != psutil.STATUS_ZOMBIE

    return [process for process in family if running(process)]


def test_workers_end_after_kill_9(plants_csv, tmp_path):
    more = ("--param", f"folder={tmp_path}", "--param", f"caller={os.getpid()}", "--jobs", 2)
    arguments = BY_NAME["measure"].arguments(
        plants_csv, *more, "--splits", 8, model="tests.contract.models:Stalling"
    )
    command = processes.start("-m", "sureness", *arguments, stdout=subprocess.DEVNULL, stderr=None)
    family = []
    try:
        wait_until(
            lambda: len(list(tmp_path.iterdir())) == 2 or command.poll() is not None,
            processes.PATIENCE_SECONDS,
        )
        family = psutil.Process(command.pid).children(recursive=True)
        workers = {int(path.name) for path in tmp_path.iterdir()}
        assert len(workers & {process.pid for process in family}) == 2
        command.kill()
        command.wait()
        wait_until(lambda: not alive(family), 30)
        assert alive(family) == []
    finally:
        command.kill()
        for process in alive(family):
            with suppress(psutil.NoSuchProcess):
                process.kill()
