"""BERT and DINOv2 in NumPy, so that the usual embedding models need no PyTorch."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from scipy.special import softmax

from sureness._core.rows import Array

ARCHITECTURES = {"bert": "text", "dinov2": "image"}


class _LayerNames(NamedTuple):
    attention: str
    attended: str
    widened: str
    narrowed: str
    first_norm: str
    second_norm: str


_BERT = _LayerNames(
    "attention.self",
    "attention.output.dense",
    "intermediate.dense",
    "output.dense",
    "attention.output.LayerNorm",
    "output.LayerNorm",
)
_DINO = _LayerNames(
    "attention.attention", "attention.output.dense", "mlp.fc1", "mlp.fc2", "norm1", "norm2"
)


def is_supported(config: Mapping[str, Any]) -> bool:
    plain = config.get("hidden_act") == "gelu" and not config.get("use_swiglu_ffn")
    absolute = config.get("position_embedding_type", "absolute") == "absolute"
    return config.get("model_type") in ARCHITECTURES and plain and absolute


class Transformer:
    """Returns the last layer's vectors as (inputs, tokens, width). Inputs have no padding."""

    def __init__(self, config: Mapping[str, Any], weights: Mapping[str, Array]) -> None:
        self._config = config
        self._weights = {
            name.removeprefix(f"{config['model_type']}.")
            .replace(".gamma", ".weight")
            .replace(".beta", ".bias"): array.astype(np.float32, copy=False)
            for name, array in weights.items()
        }

    def __call__(self, inputs: Array) -> Array:
        layers = [f"encoder.layer.{n}." for n in range(self._config["num_hidden_layers"])]
        if self._config["model_type"] == "bert":
            x = self._of_tokens(inputs)
            for at in layers:
                x = self._norm(at + _BERT.first_norm, x + self._attention(at, _BERT, x))
                x = self._norm(at + _BERT.second_norm, x + self._mlp(at, _BERT, x))
            return x
        x = self._of_patches(inputs)
        for at in layers:
            attended = self._attention(at, _DINO, self._norm(at + _DINO.first_norm, x))
            x += attended * self._weights[at + "layer_scale1.lambda1"]
            mixed = self._mlp(at, _DINO, self._norm(at + _DINO.second_norm, x))
            x += mixed * self._weights[at + "layer_scale2.lambda1"]
        return self._norm("layernorm", x)

    def _of_tokens(self, tokens: Array) -> Array:
        word, position, kind = (
            self._weights[f"embeddings.{name}_embeddings.weight"]
            for name in ("word", "position", "token_type")
        )
        return self._norm(
            "embeddings.LayerNorm", word[tokens] + position[: tokens.shape[1]] + kind[0]
        )

    def _of_patches(self, images: Array) -> Array:
        """`images` are (images, colours, side, side)."""
        count, patch = len(images), self._config["patch_size"]
        across = images.shape[-1] // patch
        patches = images.reshape(count, 3, across, patch, across, patch).transpose(0, 2, 4, 1, 3, 5)
        x = self._linear(
            "embeddings.patch_embeddings.projection", patches.reshape(count, across**2, -1)
        )
        positions = self._weights["embeddings.position_embeddings"][0]
        known = round((len(positions) - 1) ** 0.5)
        resizing = _bicubic(known, across)
        x += np.kron(resizing, resizing) @ positions[1:]
        first = self._weights["embeddings.cls_token"] + positions[0]
        return np.concatenate([first.repeat(count, axis=0), x], axis=1)

    def _attention(self, at: str, names: _LayerNames, x: Array) -> Array:
        shape = *x.shape[:2], self._config["num_attention_heads"], -1
        query, key, value = (
            self._linear(f"{at}{names.attention}.{part}", x).reshape(shape).transpose(0, 2, 1, 3)
            for part in ("query", "key", "value")
        )
        shares = softmax(query @ key.swapaxes(2, 3) * query.shape[-1] ** -0.5, axis=-1)
        return self._linear(
            at + names.attended, (shares @ value).transpose(0, 2, 1, 3).reshape(x.shape)
        )

    def _mlp(self, at: str, names: _LayerNames, x: Array) -> Array:
        wide = self._linear(at + names.widened, x)
        # GELU by tanh, in place: within 0.0005 of the exact one, and many times quicker.
        gate = wide * wide
        gate *= 0.0356774
        gate += 0.7978846
        gate *= wide
        np.tanh(gate, out=gate)
        gate += 1
        gate *= wide
        gate *= 0.5
        return self._linear(at + names.narrowed, gate)

    def _linear(self, name: str, x: Array) -> Array:
        weight = self._weights[f"{name}.weight"]
        flat = x.reshape(-1, x.shape[-1]) @ weight.reshape(len(weight), -1).T
        flat += self._weights[f"{name}.bias"]
        return flat.reshape(*x.shape[:-1], -1)

    def _norm(self, name: str, x: Array) -> Array:
        x = x - x.mean(axis=-1, keepdims=True)
        x /= np.sqrt(
            np.einsum("itw,itw->it", x, x)[..., None] / x.shape[-1] + self._config["layer_norm_eps"]
        )
        x *= self._weights[f"{name}.weight"]
        x += self._weights[f"{name}.bias"]
        return x


def _bicubic(old: int, new: int) -> Array:
    """Return the matrix with which PyTorch resizes `old` samples to `new` ones."""
    centres = (np.arange(new) + 0.5) * old / new - 0.5
    taps = np.floor(centres).astype(int)[:, None] + np.arange(-1, 3)
    d = np.abs(centres[:, None] - taps)
    weights = np.where(d <= 1, (1.25 * d - 2.25) * d * d + 1, ((-0.75 * d + 3.75) * d - 6) * d + 3)
    matrix = np.zeros((new, old), dtype=np.float32)
    np.add.at(matrix, (np.arange(new)[:, None], taps.clip(0, old - 1)), weights)
    return matrix
