"""Reading and writing the files in `recorded/`."""

import json
from functools import cache
from pathlib import Path

RECORDED = Path(__file__).parent / "recorded"
LONGEST_LINE = 200


@cache
def read(name):
    return json.loads((RECORDED / f"{name}.json").read_text(encoding="utf-8"))


def write(name, entries):
    (RECORDED / f"{name}.json").write_text(_laid_out(entries) + "\n", "utf-8", newline="\n")


def _laid_out(value, indent=""):
    """Return JSON with short values on one line: readable, and far smaller than indented."""
    text = json.dumps(value, ensure_ascii=False, allow_nan=False)
    if len(text) <= LONGEST_LINE or not isinstance(value, dict | list):
        return text
    inner = indent + " "
    if isinstance(value, list):
        return "[\n" + ",\n".join(inner + _laid_out(v, inner) for v in value) + f"\n{indent}]"
    lines = [f"{inner}{json.dumps(key)}: {_laid_out(v, inner)}" for key, v in value.items()]
    return "{\n" + ",\n".join(lines) + f"\n{indent}}}"
