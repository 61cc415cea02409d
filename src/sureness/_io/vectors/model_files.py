"""Finding a pretrained model's files, in a folder or on Hugging Face. None of them is code."""

import hashlib
import json
import logging
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from sureness._core.errors import InputError, refusal
from sureness._core.rows import Array
from sureness._core.text import printable
from sureness._io.vectors.transformer import Transformer, is_supported

MOST_TOKENS = 256
_LIBRARIES = ("huggingface_hub", "onnxruntime", "safetensors", "tokenizers")
_SETTINGS = (
    "config.json",
    "tokenizer.json",
    "preprocessor_config.json",
    "sentence_bert_config.json",
    "1_Pooling/config.json",
)
_ONNX, _SAFETENSORS = ("onnx/model.onnx", "model.onnx"), "model.safetensors"


@dataclass(frozen=True)
class ModelFiles:
    name: str
    folder: Path
    weights: Path

    def settings(self, file: str) -> dict[str, Any]:
        return _settings(self.folder / file)

    def digest(self) -> bytes:
        """Return a hash of all that decides the model's output."""
        whole = hashlib.sha256()
        for path in (self.weights, *filter(Path.exists, (self.folder / n for n in _SETTINGS))):
            with path.open("rb") as file:
                whole.update(hashlib.file_digest(file, "sha256").digest())
        return whole.digest()

    def tokenizer(self) -> Any:
        """Return one that pads nothing, and cuts a text to the tokens that the model reads."""
        from tokenizers import Tokenizer

        most = self.settings("sentence_bert_config.json").get("max_seq_length", MOST_TOKENS)
        cut = {"max_length": most, "stride": 0, "strategy": "LongestFirst", "direction": "Right"}
        described = self.settings("tokenizer.json") | {"padding": None, "truncation": cut}
        made = Tokenizer.from_str(json.dumps(described))
        return made.compile() if hasattr(made, "compile") else made  # new in tokenizers 1.0

    def network(self) -> Callable[[Array], Array]:
        """Return the function from a batch of tokens or images to the model's first output."""
        if self.weights.suffix != ".onnx":
            from safetensors.numpy import load_file

            return Transformer(self.settings("config.json"), load_file(self.weights))
        import onnxruntime

        session = onnxruntime.InferenceSession(self.weights, providers=["CPUExecutionProvider"])
        names = [given.name for given in session.get_inputs()]

        def run(batch: Array) -> Array:
            fixed = {"attention_mask": 0 * batch + 1, "token_type_ids": 0 * batch}
            return session.run(None, {name: fixed.get(name, batch) for name in names})[0]

        return run


def model_files(name: str) -> ModelFiles:
    """Return a folder's model, or a hub's: from the local copy if there is one."""
    if not all(map(find_spec, _LIBRARIES)):
        raise refusal(
            "`--embed|embed` needs an extra: pip install {extra}, in a clone of sureness.",
            extra="'.[embed]'",
        )
    folder = Path(name) if Path(name).is_dir() else _downloaded(name)
    if (weights := _usable_weights(folder)) is None:
        raise InputError(
            f"{name!r} has no model that sureness can run: a BERT or DINOv2 as {_SAFETENSORS}, or "
            "any model as model.onnx. Look for its ONNX version, or make one with "
            "'optimum-cli export onnx --task feature-extraction'."
        )
    return ModelFiles(name, folder, weights)


def _usable_weights(folder: Path) -> Path | None:
    names = [*_ONNX, *[_SAFETENSORS] * is_supported(_settings(folder / "config.json"))]
    return next((folder / name for name in names if (folder / name).is_file()), None)


def _settings(path: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(path.read_bytes())) if path.exists() else {}
    except (ValueError, TypeError) as error:
        raise InputError(f"{str(path)!r} is damaged: {error}.") from error


def _downloaded(name: str) -> Path:
    import huggingface_hub as hub

    with suppress(Exception):  # the weights come last, so a copy that has them is whole
        config = hub.try_to_load_from_cache(name, "config.json")
        if isinstance(config, str) and _usable_weights(Path(config).parent):
            return Path(config).parent
    try:
        present = hub.list_repo_files(name)
        logging.getLogger("sureness").info(f"Downloading {name}; later runs reuse it.")
        folder = Path(hub.hf_hub_download(name, "config.json")).parent
        usable = [*_ONNX, *[_SAFETENSORS] * is_supported(_settings(folder / "config.json"))]
        weights = [file for file in usable if file in present][:1]
        for file in [file for file in _SETTINGS if file in present] + weights if weights else ():
            hub.hf_hub_download(name, file)
    except (
        Exception
    ) as error:  # the client's own errors, and those of whichever HTTP library it uses
        raise refusal(
            "{name} is no folder, and can't be fetched from Hugging Face ({cause}). Check the "
            "name and the network, or download the model elsewhere and give its folder to "
            "`--embed|embed`.",
            name=repr(name),
            cause=printable(str(error).partition("\n")[0][:120]) or type(error).__name__,
        ) from error
    return folder
