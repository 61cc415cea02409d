"""Sends a batch through a real Label Studio, and reads each of its exports back.

It installs Label Studio from PyPI into a throwaway environment, and starts it on this machine's
loopback address with its telemetry off. Two simulated labellers answer through its API.
"""

import argparse
import json
import os
import secrets
import shutil
import socket
import subprocess
import sys
import tempfile
import time
import urllib.request
from contextlib import contextmanager, suppress
from pathlib import Path

import pandas as pd

EXPORTS = {"JSON": "export.json", "JSON_MIN": "export-min.json", "CSV": "export.csv"}
QUIET = {"COLLECT_ANALYTICS": "false", "LATEST_VERSION_CHECK": "false"}
QUIET |= {"SENTRY_DSN": "", "FRONTEND_SENTRY_DSN": "", "FEATURE_FLAGS_OFFLINE": "true"}
TOPICS = {"bill": "My invoice is wrong", "café": 'The "café" was shut', "$5 <off>": "=Coupon fails"}
BATCH = 8


def tickets():
    topics = [*TOPICS] * 10
    texts = [f"{TOPICS[topic]},\nsince day {n} of the month" for n, topic in enumerate(topics)]
    # Label Studio has keys of its own with these names.
    frame = pd.DataFrame({"id": [f"T{n:03}" for n in range(30)], "text": texts, "annotator": "bot"})
    return frame, dict(enumerate(topics, 2))


@contextmanager
def server(environment, scratch):
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port, token = free.getsockname()[1], secrets.token_hex(20)
    words = [environment / "bin/label-studio", "start", "--no-browser", "--port", str(port)]
    words += ["--internal-host", "127.0.0.1", "--enable-legacy-api-token", "--user-token", token]
    words += ["--username", "first@example.com", "--password", token]
    settings = os.environ | QUIET | {"BASE_DATA_DIR": str(scratch), "XDG_CONFIG_HOME": str(scratch)}
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    def call(path, body=None):
        headers = {"Authorization": f"Token {token}", "Content-Type": "application/json"}
        data = None if body is None else json.dumps(body).encode()
        request = urllib.request.Request(f"http://127.0.0.1:{port}/api/{path}", data, headers)
        return opener.open(request, timeout=60).read()

    with (scratch / "server.log").open("w") as log:
        process = subprocess.Popen(words, env=settings, stdout=log, stderr=log)
    try:
        for _ in range(300):
            with suppress(OSError):
                call("projects")
                break
            time.sleep(1)
        else:
            sys.exit((scratch / "server.log").read_text())
        yield call
    finally:
        process.terminate()
        process.wait()


def suggest(folder, *flags):
    words = [sys.executable, "-m", "sureness", "suggest", "data.csv", "--out", folder, *flags]
    subprocess.run(words, check=True, stdout=subprocess.DEVNULL)


def label(call, truth):
    """Return the project, and the labels that its exports should give. One task gets no answer."""
    configuration = Path("labelling/to-label-studio.xml").read_text()
    project = json.loads(call("projects", {"title": "Tickets", "label_config": configuration}))
    tasks = json.loads(Path("labelling/to-label-studio.json").read_text())
    made = json.loads(call(f"projects/{project['id']}/import?return_task_ids=true", tasks))
    second = json.loads(call("users/", {"username": "second", "email": "second@example.com"}))
    ids, rows = made["task_ids"], [task["data"]["row"] for task in tasks]

    def answer(at, name, kind, value, **more):
        result = [{"from_name": name, "to_name": "text", "type": kind, "value": value}]
        call(f"tasks/{ids[at]}/annotations/", {"result": result} | more)

    for at in range(5):
        answer(at, "label", "choices", {"choices": [truth[rows[at]]]})
    answer(0, "label", "choices", {"choices": [truth[rows[0]]]}, completed_by=second["id"])
    answer(5, "other", "textarea", {"text": ["refund"]})
    call(f"tasks/{ids[6]}/annotations/", {"result": [], "was_cancelled": True})
    labels = {row: truth[row] for row in rows[:5]} | {rows[5]: "refund"}
    return project["id"], labels, rows[6]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--environment", type=Path, help="one that has Label Studio already")
    parser.add_argument("--keep", type=Path, help="a folder for the tests' data and exports")
    options = parser.parse_args()
    keep = options.keep and options.keep.resolve()
    with tempfile.TemporaryDirectory() as name:
        environment = (options.environment or Path(name, "env")).resolve()
        if options.environment is None:
            subprocess.run([sys.executable, "-m", "venv", environment], check=True)
            subprocess.run([environment / "bin/pip", "install", "-q", "label-studio"], check=True)
        os.chdir(name)
        frame, truth = tickets()
        frame.to_csv("data.csv", index=False)
        suggest("labelling", "--size", str(BATCH), "--tool", "label-studio")
        suggest("labelling", "--classes", ",".join(TOPICS))
        with server(environment, Path(name)) as call:
            project, labels, skipped = label(call, truth)
            for kind, file in EXPORTS.items():
                Path(file).write_bytes(call(f"projects/{project}/export?exportType={kind}"))
        for kind, file in EXPORTS.items():
            suggest(shutil.copytree("labelling", kind), "--answers", file)
            found = pd.read_csv(f"{kind}/labels.csv", index_col="row")["label"].to_dict()
            if found != labels | ({skipped: "skip"} if kind == "JSON" else {}):
                sys.exit(f"{kind} gave {found}, and not {labels}.")
            print(f"{kind}: {len(found)} answers came back.")
        for file in ("data.csv", *EXPORTS.values()) if keep else ():
            shutil.copy(file, keep)


if __name__ == "__main__":
    main()
