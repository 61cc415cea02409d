"""What labelling tools export, as lines of a row, a labeller and an answer.

The layouts are those of the tools' own sources: label-studio-sdk 2.1 (`converter`), doccano 1.8
(`data_export`) and Argilla 2.8 (`records._io`), and of Prodigy's page on annotation interfaces.
"""

import json
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from sureness._core.errors import InputError
from sureness._io.reading.answers import ROW
from sureness._io.reading.labels import MULTI_LABEL
from sureness._io.reading.names import folded
from sureness._io.reading.remarks import some

# The keys of our own tasks: a row's cells as JSON, what is shown of them, and an answer typed in.
PREFIX = "sureness_"
CELLS, TEXT, TYPED = f"{PREFIX}cells", "text", "other"
Record = dict[str, Any]

_ADDED_BY_LABEL_STUDIO = (
    "id", "annotator", "annotation_id", "created_at", "updated_at", "lead_time", "agreement"
)  # fmt: skip
_VALUE_KEYS = ("choices", "text", "number", "rating")


@dataclass(frozen=True)
class Line:
    """One person's work on one task, whose `data` is as it was imported.

    `answers` are by question. An answer that is no `is_final` one may be a draft.
    """

    data: Record
    labeller: str
    answers: Record = field(default_factory=dict)
    is_skip: bool = False
    is_final: bool = True


def export_lines(records: list[Record], source: str, own: Collection[str]) -> list[Line] | None:
    """Return them from the oldest on, or None if no tool wrote these.

    The data's `own` columns are no sign of a tool, and hold no answer.
    """
    keys = {key for record in records for key in record}
    own = set() if CELLS in keys else set(map(folded, own))
    keys = {key for key in keys if folded(key) not in own}
    reader: Callable[[Record], Iterator[Line]]
    if all(isinstance(record.get("data"), dict) for record in records):
        reader = _label_studio
    elif "annotation_id" in keys and "annotator" in records[0]:
        records = sorted(records, key=lambda record: str(record.get("updated_at")))
        return [
            _flat(each, _user(each.get("annotator")), _ADDED_BY_LABEL_STUDIO, keys)
            for each in records
        ]
    elif "_input_hash" in keys:
        reader = _prodigy
    elif {"fields", "responses"} <= keys:
        reader = _argilla
    elif any(key.endswith(".responses.users") for key in keys):
        reader = _argilla_flat
    elif CELLS in keys or all(map(_is_doccano_s, records)):
        # It writes a file for each member, under the member's name.
        labeller = f"doccano {Path(source).stem}"
        return [_flat(record, labeller, ("id", "Comments"), keys) for record in records]
    else:
        return None
    try:
        return [line for record in records for line in reader(record)]
    except (AttributeError, LookupError, TypeError) as error:
        raise InputError(
            f"{source} is a labelling tool's export, but is damaged ({error!r}). Export it again. "
            "Nothing was changed."
        ) from None


def _is_doccano_s(record: Record) -> bool:
    is_listed = TEXT in record and isinstance(record.get("label"), list)
    return is_listed or ([*record][:2] == ["id", TEXT] and "Comments" in record)


def _label_studio(task: Record) -> Iterator[Line]:
    """Its predictions and drafts are no answers."""
    for each in sorted(task.get("annotations", ()), key=lambda each: str(each.get("updated_at"))):
        answers = {r["from_name"]: r["value"] for r in each["result"] if "from_name" in r}
        who = _user(each.get("completed_by"))
        yield Line(task["data"], who, answers, bool(each.get("was_cancelled")))


def _user(who: Any) -> str:
    """Every form of export must give one person one name."""
    who = who.get("email") or who.get("id") if isinstance(who, dict) else who
    return f"Label Studio {str(who).strip().removesuffix('.0')}"


def _flat(record: Record, labeller: str, added: Collection[str], keys: set[str]) -> Line:
    """The task's data and the answers stand side by side. Any other of `keys` may be an answer."""
    data = {key: value for key, value in record.items() if key not in added}
    asked = (key for key in data if key in keys - {ROW, TEXT} and not key.startswith(PREFIX))
    return Line(data, labeller, {key: data[key] for key in asked})


def _prodigy(task: Record) -> Iterator[Line]:
    data = task.get("meta", {}) | task
    labeller = f"Prodigy {task.get('_annotator_id') or task.get('_session_id') or ''}".strip()
    answer = task.get("label")
    if "options" in task:
        texts = {o["id"]: o.get("text", o["id"]) for o in task["options"] if type(o["id"]) is int}
        answer = [texts.get(chosen, chosen) for chosen in task.get("accept", ())]
    elif task["answer"] == "reject":
        raise InputError(
            "A task that Prodigy has as rejected names no class. Ask for a choice among the "
            "classes, as textcat.manual --exclusive does. Nothing was changed."
        )
    yield Line(data, labeller, {"label": answer}, task["answer"] != "accept")


def _argilla(record: Record) -> Iterator[Line]:
    """This form has no status for a response, so only a completed record's are sure."""
    data = record["fields"] | (record.get("metadata") or {})
    is_final = record.get("status") == "completed"
    for question, responses in record["responses"].items():
        for each in responses:
            answers = {question: each["value"]}
            yield Line(data, f"Argilla {each['user_id']}", answers, False, is_final)


def _argilla_flat(record: Record) -> Iterator[Line]:
    data = {key: value for key, value in record.items() if key not in ("id", "status")}
    for key in (key for key in record if key.endswith(".responses") and record[key]):
        responses = record[key], record[f"{key}.users"], record[f"{key}.status"]
        for value, user, status in zip(*responses, strict=False):
            answers, is_skip = {key.removesuffix(".responses"): value}, status == "discarded"
            yield Line(data, f"Argilla {user}", answers, is_skip, status != "draft")


def asked_keys(lines: list[Line], label: str, source: str) -> list[str]:
    """Return the questions whose answers are labels: ours, else the only one."""
    filled = (key for line in lines for key, value in line.answers.items() if _texts(value))
    keys = list(dict.fromkeys(filled))
    named = [key for name in (folded(label), "label", TYPED) for key in keys if folded(key) == name]
    if len(keys) > 1 and not named:
        raise InputError(
            f"{source} answers several questions ({some(keys)}), and none is named {label!r}. "
            "Give that name to the one that is the label. Nothing was changed."
        )
    return named or keys


def answer_of(line: Line, keys: list[str], where: str) -> str:
    """Return the first of these questions' answers, or nothing."""
    texts = next(filter(None, (_texts(line.answers.get(key)) for key in keys)), [""])
    if len(texts) > 1:
        raise InputError(f"{where} has several labels ({some(texts)}). {MULTI_LABEL}")
    return texts[0]


def _texts(value: Any) -> list[str]:
    if isinstance(value, str) and value.startswith(('{"', '[{"')):  # as a CSV's cell holds it
        with suppress(ValueError):
            value = json.loads(value)
    if isinstance(value, dict):
        return _texts([value[key] for key in _VALUE_KEYS if key in value])
    if isinstance(value, list):
        return list(dict.fromkeys(text for each in value for text in _texts(each)))
    return [] if value is None or not (text := str(value).strip()) else [text]
