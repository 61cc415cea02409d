"""How close `--embed` comes to the libraries of its models, and how much CPU time it takes.

It needs the extra `embed`, and `banking77-train.csv` and `cifar10-sample.tar.gz` as in
`benchmarks.media`. It downloads about 2 GB of models.
"""

import os
import resource
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from PIL import Image
from sentence_transformers import SentenceTransformer
from sentence_transformers.sentence_transformer.modules import Dense, Pooling, Transformer
from sklearn.datasets import load_sample_images
from sklearn.preprocessing import normalize
from transformers import AutoImageProcessor, AutoModel

from studies.datasets import argument_parser
from sureness._io.vectors.choosing import ENGLISH_MODEL, IMAGE_MODEL, MULTILINGUAL_MODEL, Embedding

# Each with the prefix that its card asks for.
TEXT_MODELS = {
    ENGLISH_MODEL: "",
    "sentence-transformers/all-mpnet-base-v2": "",
    MULTILINGUAL_MODEL: "",
    "intfloat/e5-small-v2": "query: ",
}
IMAGE_MODELS = {
    IMAGE_MODEL: lambda outputs: outputs.pooler_output,
    "microsoft/resnet-50": lambda outputs: outputs.pooler_output.flatten(1),
    "google/vit-base-patch16-224": lambda outputs: outputs.last_hidden_state[:, 0],
}
FOREIGN = ["Meine Karte ist nicht angekommen.", "Мою карту украли.", "我的转账为什么延迟了"]


def assembled(scratch):
    """Save two models of other makes around the English one, and return their folders."""
    torch.manual_seed(0)
    models = {
        "cls-and-prompt": SentenceTransformer(
            modules=[Transformer(ENGLISH_MODEL, max_seq_length=64), Pooling(384, "cls")],
            prompts={"classify": "Classify this message: "},
            default_prompt_name="classify",
        ),
        "dense": SentenceTransformer(
            modules=[Transformer(ENGLISH_MODEL), Pooling(384, "mean"), Dense(384, 128)]
        ),
    }
    for name, model in models.items():
        model.save(str(scratch / name), create_model_card=False)
    return [str(scratch / name) for name in models]


def print_cosine(name, ours, theirs):
    print(f"| {Path(name).name} | {(ours * normalize(theirs)).sum(axis=1).min():.6f} |", flush=True)


def compare(messages, photos, scratch):
    print("| Model | Lowest cosine |\n|---|--:|")
    texts = [*messages[::100], *FOREIGN, " ".join(messages[:100])]
    for name, prefix in (TEXT_MODELS | dict.fromkeys(assembled(scratch), "")).items():
        theirs = SentenceTransformer(name).encode([prefix + text for text in texts])
        print_cosine(name, Embedding(name).for_texts(texts)(texts), theirs)
    paths = [*map(str, sorted(photos.rglob("*.jpg"))[::100]), *load_sample_images().filenames]
    for name, pooled in IMAGE_MODELS.items():
        processor, model = AutoImageProcessor.from_pretrained(name), AutoModel.from_pretrained(name)
        with torch.no_grad():
            outputs = model(**processor(list(map(Image.open, paths)), return_tensors="pt"))
        print_cosine(name, Embedding(name).for_images()(paths), np.array(pooled(outputs).tolist()))


def cpu_seconds(data):
    code = "import sys, sureness; table = sureness.read_table(sys.argv[1], embed='auto'); "
    code += "table.preprocess.fit_transform(table.X)"
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run([sys.executable, "-c", code, data], check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main():
    parser = argument_parser(__doc__)
    parser.add_argument("--no-times", action="store_true", help="only compare the vectors")
    options = parser.parse_args()
    if options.data is None:
        parser.error("--data must hold the files that --help names")
    train = options.data / "banking77-train.csv"
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        with tarfile.open(options.data / "cifar10-sample.tar.gz") as archive:
            archive.extractall(scratch / "photos", filter="data")
        os.environ["SURENESS_CACHE"] = str(scratch / "compared")
        compare(pd.read_csv(train)["text"].tolist(), scratch / "photos", scratch)
        os.environ["SURENESS_CACHE"] = str(scratch / "timed")
        for data in () if options.no_times else (train, scratch / "photos"):
            print(f"{data.name}: {cpu_seconds(data):.0f} s, then {cpu_seconds(data):.0f} s")


if __name__ == "__main__":
    main()
