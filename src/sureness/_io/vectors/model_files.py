"""A pretrained model's files, in a folder or from Hugging Face. None is code or a pickle."""

import hashlib
import re
from functools import partial
from pathlib import Path

from sureness._core.errors import InputError, refusal
from sureness._core.text import printable

# A model's parts, such as its pooling and its dense layers, each have a subfolder.
_NAMES = ("*.json", "*.txt", "*.model", "*.jinja", "README.md", "model*.safetensors")
_PATTERNS = [*_NAMES, *(f"*/{name}" for name in _NAMES)]
_KINDS = {"text": r"tokenizer\.json|vocab\..+|.+\.model", "images": r"(pre)?processor_config\.json"}


class ModelFiles:
    """`kinds` are those of the columns that the model reads."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.folder = (Path(name) if Path(name).is_dir() else _downloaded(name)).resolve()
        self._paths = sorted(filter(Path.is_file, self._matching(*_PATTERNS)))
        self.kinds = [
            kind
            for kind, telling in _KINDS.items()
            if any(re.fullmatch(telling, path.name) for path in self._paths)
        ]
        if fault := self._fault():
            raise InputError(f"The model {name!r} {fault}.")

    def digest(self) -> bytes:
        whole = hashlib.sha256()
        for path in self._paths:
            with path.open("rb") as file:
                whole.update(bytes(path.relative_to(self.folder)))
                whole.update(hashlib.file_digest(file, "sha256").digest())
        return whole.digest()

    def card_prompt(self) -> str | None:
        """Return the prefix of the E5 family, which none of their settings states."""
        named = re.search(r"(?i)\be5-(small|base|large)(?!.*instruct)", Path(self.name).name)
        return "query: " if named or self._says(b'start with "query: "', "README.md") else None

    def _fault(self) -> str | None:
        weighted = {path.parent for path in self._paths if path.suffix == ".safetensors"}
        pickled = {path.parent for path in self._matching("pytorch_*.bin", "*/pytorch_*.bin")}
        if not weighted or pickled - weighted:
            return (
                "lacks model.safetensors. Pickled weights and ONNX files are not read: give the "
                "model that they were exported from, saved as safetensors"
            )
        # The libraries would run these two as a plain model, and give other vectors.
        if self._says(b'"auto_map"', "config.json", "*/config.json"):
            return "needs code of its own, which sureness never runs"
        if self._matching("*_Pooling") and not self._matching("modules.json"):
            return "is incomplete: it lacks modules.json"
        return None if self.kinds else "has neither a tokenizer nor preprocessor_config.json"

    def _matching(self, *patterns: str) -> set[Path]:
        return {path for pattern in patterns for path in self.folder.glob(pattern)}

    def _says(self, words: bytes, *patterns: str) -> bool:
        return any(words in path.read_bytes() for path in self._matching(*patterns))


def _downloaded(name: str) -> Path:
    from huggingface_hub import snapshot_download
    from tqdm import tqdm

    bar = partial(tqdm, disable=None, leave=False, delay=1)  # in a terminal, if it takes a while
    try:
        return Path(snapshot_download(name, allow_patterns=_PATTERNS, tqdm_class=bar))
    except Exception as error:  # the client's own errors, and those of its HTTP library
        raise refusal(
            "{name} is no folder, and can't be fetched from Hugging Face ({cause}). Check the "
            "name and the network, or download the model elsewhere and give its folder to "
            "`--embed|embed`.",
            name=repr(name),
            cause=printable(str(error).partition("\n")[0][:200]) or type(error).__name__,
        ) from error
