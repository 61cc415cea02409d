"""Small texts, images and models whose classes are known."""

import json

import numpy as np
import pandas as pd
from PIL import Image
from safetensors.numpy import save_file

TOPICS = {
    "en": (
        ["card", "lost", "stolen", "wallet"],
        ["transfer", "late", "pending", "sent"],
        ["my", "is", "the", "please", "help", "why"],
        " ",
    ),
    "ru": (
        ["карта", "потеряна", "украли", "кошелёк"],
        ["перевод", "поздно", "ожидает", "отправлен"],
        ["моя", "это", "почему", "помогите"],
        " ",
    ),
    "zh": (
        ["银行卡", "丢失", "被盗", "钱包"],
        ["转账", "延迟", "等待", "发送"],
        ["我的", "请", "帮助", "为什么"],
        "",
    ),
}


def messages(rows=120, language="en", seed=0):
    rng, (*topics, filler, space) = np.random.default_rng(seed), TOPICS[language]
    labels = np.arange(rows) % 2
    texts = [
        space.join(rng.permutation([*rng.choice(topics[n], 2), *rng.choice(filler, 4)]))
        for n in labels
    ]
    return pd.DataFrame({"message": texts, "label": np.array(["card", "transfer"])[labels]})


def stripes(upright, rng, size=(48, 40)):
    phase = np.arange(max(size)) * rng.uniform(0.5, 1) + rng.uniform(0, 6)
    wave = np.sin(phase[: size[0]] if upright else phase[: size[1], None]) * np.ones(size[::-1])
    return Image.fromarray((128 + wave[..., None] * rng.uniform(40, 120, 3)).astype(np.uint8))


def photos(folder, each=20, seed=0):
    rng = np.random.default_rng(seed)
    for name in ("flat", "upright"):
        (folder / name).mkdir(parents=True)
        for number in range(each):
            stripes(name == "upright", rng).save(
                folder / name / f"{number}.{'png' if number % 2 else 'JPG'}"
            )
    return folder


def tiny_bert(folder, seed=0):
    """A BERT of one layer with random weights, whose vocabulary is that of `messages`."""
    rng, words = (
        np.random.default_rng(seed),
        ["[UNK]", *(w for part in TOPICS["en"][:3] for w in part)],
    )
    shapes = {
        f"embeddings.{name}_embeddings": (rows, 32)
        for name, rows in (("word", len(words)), ("position", 256), ("token_type", 2))
    }
    linear = (
        "attention.self.query",
        "attention.self.key",
        "attention.self.value",
        "attention.output.dense",
        "intermediate.dense",
        "output.dense",
    )
    shapes |= {f"encoder.layer.0.{name}": (32, 32) for name in linear}
    weights = {
        f"{name}.weight": rng.normal(0, 1 if "word" in name else 0.05, shape)
        for name, shape in shapes.items()
    }
    norms = ("embeddings", "encoder.layer.0.attention.output", "encoder.layer.0.output")
    weights |= {f"{name}.LayerNorm.weight": np.ones(32) for name in norms}
    weights |= {name.replace("weight", "bias"): np.zeros(32) for name in weights}
    folder.mkdir()
    save_file(
        {name: array.astype(np.float32) for name, array in weights.items()},
        folder / "model.safetensors",
    )
    config = {
        "model_type": "bert",
        "hidden_act": "gelu",
        "num_hidden_layers": 1,
        "num_attention_heads": 2,
        "layer_norm_eps": 1e-12,
    }
    model = {
        "type": "WordPiece",
        "vocab": {word: n for n, word in enumerate(words)},
        "unk_token": "[UNK]",
        "continuing_subword_prefix": "##",
        "max_input_chars_per_word": 100,
    }
    tokenizer = {
        "version": "1.0",
        "added_tokens": [],
        "pre_tokenizer": {"type": "BertPreTokenizer"},
        "model": model,
    }
    (folder / "config.json").write_text(json.dumps(config))
    (folder / "tokenizer.json").write_text(json.dumps(tokenizer))
    return folder
