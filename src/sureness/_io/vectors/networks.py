"""Loading a model into PyTorch. This takes seconds to import."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any

import numpy as np
import torch
import transformers

from sureness._core.rows import Array
from sureness._io.vectors.model_files import ModelFiles
from sureness._io.vectors.pictures import described

Network = Callable[[Sequence[str]], Array]

_LOCAL = {"local_files_only": True, "trust_remote_code": False}
# A model's settings could otherwise ask for half precision, or for kernels from the hub.
_PLAIN = {"dtype": torch.float32, "use_safetensors": True, "attn_implementation": None}
# More no longer fit the processor's cache.
IMAGES_AT_ONCE, TEXTS_AT_ONCE = 4, 32


def text_network(files: ModelFiles) -> Network:
    from sentence_transformers import SentenceTransformer

    with _quiet():
        model = SentenceTransformer(files.folder, device="cpu", model_kwargs=dict(_PLAIN), **_LOCAL)
        if (inner := model.transformers_model) is not None:
            _loaded(type(inner), inner.name_or_path)  # only this tells of missing weights
    _use_onednn(model)
    prompt = None if model.default_prompt_name else files.card_prompt()
    encode = partial(model.encode, prompt=prompt, show_progress_bar=False)

    def by_token_count(texts: Sequence[str]) -> Array:
        """The library batches by characters, which leaves a fifth of the work in padding."""
        counts = list(map(len, model.tokenizer(list(texts), truncation=True)["input_ids"]))
        order = np.argsort(counts, kind="stable")
        batches = np.split(order, range(TEXTS_AT_ONCE, len(order), TEXTS_AT_ONCE))
        vectors = np.vstack([encode([texts[place] for place in batch]) for batch in batches])
        return vectors[np.argsort(order)]

    return encode if inner is None else by_token_count


def image_network(files: ModelFiles) -> Network:
    with _quiet():
        processor = transformers.AutoImageProcessor.from_pretrained(files.folder, **_LOCAL)
        model, has_pooler = _loaded(transformers.AutoModel, files.folder)
    _use_onednn(model)
    run = getattr(model, "get_image_features", model)  # a model such as CLIP reads texts too

    def prepare(image: Any) -> Array:
        return processor(image.convert("RGB")).pixel_values[0]

    def encode(pixels: Array) -> Array:
        with torch.inference_mode():
            outputs = [run(pixel_values=few) for few in torch.tensor(pixels).split(IMAGES_AT_ONCE)]
        # A ViT that was trained to classify has no pooler: it reads its first token.
        pooled = [out.pooler_output if has_pooler else out[0][:, 0] for out in outputs]
        return torch.cat(pooled).flatten(1).numpy()

    return partial(described, prepare=prepare, encode=encode)


def _loaded(kind: Any, folder: str) -> tuple[Any, bool]:
    """Return the model, and whether its pooler has weights. Any that lack would be random."""
    model, report = kind.from_pretrained(folder, output_loading_info=True, **_LOCAL, **_PLAIN)
    if lacking := [key for key in report["missing_keys"] if not key.startswith("pooler.")]:
        raise ValueError(f"its weights lack {min(lacking)}")
    return model, not report["missing_keys"]


def _use_onednn(model: Any) -> None:
    """PyTorch multiplies with MKL, which leaves AVX-512 unused on AMD's processors."""

    def forward(layer: Any, inputs: Any) -> Any:
        return torch.nn.functional.linear(inputs.to_mkldnn(), layer.weight, layer.bias).to_dense()

    if torch.backends.mkldnn.is_available() and torch.backends.cpu.get_cpu_capability() == "AVX512":
        for layer in model.modules():
            if type(layer) is torch.nn.Linear:
                layer.forward = partial(forward, layer)


@contextmanager
def _quiet() -> Iterator[None]:
    """Hide the bars and tables of loading, and leave the caller's settings as they were."""
    logging = transformers.logging
    with ExitStack() as stack:
        stack.callback(logging.set_verbosity, logging.get_verbosity())
        if logging.is_progress_bar_enabled():
            stack.callback(logging.enable_progress_bar)
        logging.set_verbosity_error()
        logging.disable_progress_bar()
        yield
