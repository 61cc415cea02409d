"""A batch as the files that a labelling tool imports."""

import base64
import io
import json
from collections.abc import Mapping, Sequence
from xml.etree import ElementTree

import pandas as pd

from sureness._core.text import printable
from sureness._io.reading.answers import ROW
from sureness._io.reading.exports import CELLS, PREFIX, TEXT, TYPED
from sureness._io.vectors.pictures import upright

TOOL_FILES = {
    "label-studio": ("to-label-studio.json", "to-label-studio.xml"),
    "doccano": ("to-doccano.jsonl",),
}
# A convention: enough to judge a photo by, and a batch of them stays a few MB.
IMAGE_SIDE = 640


def tool_files(
    tool: str,
    batch: pd.DataFrame,
    images: Mapping[str, Sequence[str]],
    choices: Sequence[str],
) -> dict[str, bytes]:
    """`batch` has the cells to show, by row number, and `images` the paths of some of its columns.

    A tool may rename, retype or overwrite a column, so the cells also travel as one text.
    """
    tasks = []
    for number, cells in zip(batch.index, _as_texts(batch), strict=True):
        worded = {name: cell for name, cell in cells.items() if name not in images} or cells
        lines = [f"{name}: {cell}" for name, cell in worded.items()]
        text = "\n".join(worded.values() if len(worded) == 1 else lines)
        # doccano refuses an empty text.
        tasks.append({ROW: int(number), TEXT: text or "(empty)", CELLS: json.dumps(cells)})
    if tool == "doccano":
        return {TOOL_FILES[tool][0]: "".join(f"{json.dumps(t)}\n" for t in tasks).encode()}
    keys = [f"{PREFIX}image_{n}" for n in range(len(images))]
    for key, paths in zip(keys, images.values(), strict=True):
        for task, path in zip(tasks, paths, strict=True):
            task[key] = _data_url(path)
    written = json.dumps([{"data": task} for task in tasks], indent=1).encode()
    return dict(zip(TOOL_FILES[tool], (written, _configuration(keys, choices)), strict=True))


def _as_texts(batch: pd.DataFrame) -> list[dict[str, str]]:
    texts = batch.astype(str).where(batch.notna(), "").to_numpy(object)
    return [dict(zip(map(str, batch.columns), cells, strict=True)) for cells in texts]


def _data_url(path: str) -> str:
    """The image goes in the task, since by default Label Studio serves no local file."""
    if not isinstance(path, str) or (image := upright(path, IMAGE_SIDE)) is None:
        return ""
    image.thumbnail((IMAGE_SIDE, IMAGE_SIDE))
    image.convert("RGB").save(file := io.BytesIO(), "JPEG", quality=90)
    return f"data:image/jpeg;base64,{base64.b64encode(file.getvalue()).decode()}"


def _configuration(images: Sequence[str], choices: Sequence[str]) -> bytes:
    view, add = ElementTree.Element("View"), ElementTree.SubElement
    for key in images:
        add(view, "Image", name=key, value=f"${key}", maxWidth=f"{IMAGE_SIDE}px")
    add(view, "Text", name=TEXT, value=f"${TEXT}")
    offered = add(view, "Choices", name="label", toName=TEXT, choice="single-radio")
    for choice in choices:
        # It takes $word for a task's key. An alias is what the export has.
        shown = printable(choice).replace("$", "\N{FULLWIDTH DOLLAR SIGN}")
        alias = {"alias": choice} if shown != choice and choice.isprintable() else {}
        add(offered, "Choice", {"value": shown} | alias)
    hint = "Or type another class, or a number"
    add(view, "TextArea", name=TYPED, toName=TEXT, placeholder=hint, rows="1", maxSubmissions="1")
    ElementTree.indent(view)
    return bytes(ElementTree.tostring(view, "utf-8")) + b"\n"
