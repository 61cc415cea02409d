"""A pretrained model's files, in a folder or from Hugging Face. None is code or a pickle."""

import hashlib
import os
import re
from functools import partial
from pathlib import Path

from sureness._core.errors import InputError, refusal
from sureness._core.text import printable

_WEIGHTS = "model*.safetensors"
_USED = ("*.json", "*.txt", "*.model", "*.jinja", "README.md", _WEIGHTS)
_KINDS = {"text": ("tokenizer.json", "vocab.*", "*.model"), "images": ("*processor_config.json",)}


class ModelFiles:
    """`kinds` are those of the columns that the model reads."""

    def __init__(self, name: str) -> None:
        self.name = name
        # Text, since a journal hashes this object, and a Path's state differs between processes.
        self.folder = os.path.realpath(name if Path(name).is_dir() else _downloaded(name))
        self.kinds = [kind for kind, telling in _KINDS.items() if self._files(*telling)]
        if fault := self._fault():
            raise InputError(f"The model {name!r} {fault}.")

    def digest(self) -> bytes:
        whole = hashlib.sha256()
        for path in self._files(*_USED):
            with path.open("rb") as file:
                whole.update(bytes(path.relative_to(self.folder)))
                whole.update(hashlib.file_digest(file, "sha256").digest())
        return whole.digest()

    def card_prompt(self) -> str | None:
        """Return the prefix of the E5 family, which none of their settings states."""
        named = re.search(r"(?i)\be5-(small|base|large)(?!.*instruct)", Path(self.name).name)
        return "query: " if named or self._says(b'start with "query: "', "README.md") else None

    def _fault(self) -> str | None:
        weighted = {path.parent for path in self._files(_WEIGHTS)}
        pickled = {path.parent for path in self._files("pytorch_*.bin")}
        if not weighted or pickled - weighted:
            return (
                "lacks model.safetensors. Pickled weights and ONNX files are not read: give the "
                "model that they were exported from, saved as safetensors"
            )
        # The libraries would run these two as a plain model, and give other vectors.
        if self._says(b'"auto_map"', "config.json"):
            return "needs code of its own, which sureness never runs"
        if self._files("*_Pooling/config.json") and not self._files("modules.json"):
            return "is incomplete: it lacks modules.json"
        return None if self.kinds else "has neither a tokenizer nor preprocessor_config.json"

    def _files(self, *names: str) -> list[Path]:
        """Look in subfolders too: a model's parts, such as its dense layers, each have one."""
        patterns = [*names, *(f"*/{name}" for name in names)]
        found = {path for pattern in patterns for path in Path(self.folder).glob(pattern)}
        return sorted(filter(Path.is_file, found))

    def _says(self, words: bytes, name: str) -> bool:
        return any(words in path.read_bytes() for path in self._files(name))


def _downloaded(name: str) -> str:
    from huggingface_hub import snapshot_download
    from tqdm import tqdm

    bar = partial(tqdm, disable=None, leave=False, delay=1)  # in a terminal, if it takes a while
    try:
        return snapshot_download(name, allow_patterns=[f"*{n}" for n in _USED], tqdm_class=bar)
    except Exception as error:  # the client's own errors, and those of its HTTP library
        raise refusal(
            "{name} is no folder, and can't be fetched from Hugging Face ({cause}). Check the "
            "name and the network, or download the model elsewhere and give its folder to "
            "`--embed|embed`.",
            name=repr(name),
            cause=printable(str(error).partition("\n")[0][:200]) or type(error).__name__,
        ) from error
