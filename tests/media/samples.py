"""Small texts, images and models whose classes are known."""

import numpy as np
import pandas as pd
import pytest
from PIL import Image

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


TINY = {
    "hidden_size": 32,
    "intermediate_size": 32,
    "num_hidden_layers": 1,
    "num_attention_heads": 2,
    "initializer_range": 0.3,
}


def tiny_bert(folder, seed=0):
    """A BERT of one layer with random weights, whose vocabulary is that of `messages`."""
    transformers = pytest.importorskip("transformers", reason="needs the extra embed")
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "query", ":"]
    words += [word for part in TOPICS["en"][:3] for word in part]
    transformers.set_seed(seed)
    config = transformers.BertConfig(vocab_size=len(words), **TINY)
    transformers.BertModel(config).save_pretrained(folder)
    vocabulary = {word: number for number, word in enumerate(words)}
    transformers.BertTokenizer(vocab=vocabulary).save_pretrained(folder)
    return folder
