"""What `--embed` does before it needs PyTorch."""

import pytest

import sureness
from sureness._io.vectors import choosing, pretrained
from sureness._io.vectors.model_files import ModelFiles
from tests.media.samples import messages

TEXT_MODEL = ("config.json", "tokenizer.json", "model.safetensors")


def folder_of(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text("{}")
    return folder


def test_a_lacking_extra_is_named(cli, monkeypatch):
    monkeypatch.setattr(pretrained, "_LIBRARIES", ["not-installed"])
    assert "pip install '.[embed]'" in cli("measure iris --embed auto").err


def test_auto_goes_by_the_language():
    found = [
        choosing.default_text_model(messages(language=each)["message"].tolist())
        for each in ("en", "ru", "zh")
    ]
    assert found == [choosing.ENGLISH_MODEL, *[choosing.MULTILINGUAL_MODEL] * 2]


@pytest.mark.parametrize(
    ("names", "cause"),
    [
        (("tokenizer.json", "onnx/model.onnx", "onnx/model.onnx_data"), "lacks model.safetensors"),
        (("tokenizer.json", "pytorch_model.bin"), "Pickled"),
        ((*TEXT_MODEL, "modules.json", "2_Dense/pytorch_model.bin"), "Pickled"),
        ((*TEXT_MODEL, "1_Pooling/config.json"), "lacks modules.json"),
        (("config.json", "model.safetensors"), "neither a tokenizer"),
    ],
)
def test_a_folder_that_would_not_give_the_model_s_vectors_is_refused(names, cause, tmp_path):
    with pytest.raises(sureness.InputError, match=f"mine.*{cause}"):
        ModelFiles(str(folder_of(tmp_path / "mine", *names)))


def test_a_model_with_code_of_its_own_is_refused(tmp_path):
    folder_of(tmp_path, *TEXT_MODEL)
    (tmp_path / "config.json").write_text('{"model_type": "bert", "auto_map": {}}')
    with pytest.raises(sureness.InputError, match="code of its own"):
        ModelFiles(str(tmp_path))


def test_the_digest_follows_every_part_and_nothing_else(tmp_path):
    parts = *TEXT_MODEL, "modules.json", "1_Pooling/config.json", "2_Dense/model.safetensors"
    digests = {ModelFiles(str(folder_of(tmp_path, *parts))).digest()}
    folder_of(tmp_path, ".DS_Store", "pytorch_model.bin", "onnx/model.onnx")
    assert ModelFiles(str(tmp_path)).digest() in digests
    for part in parts:
        (tmp_path / part).write_text("[]")
        digests.add(ModelFiles(str(tmp_path)).digest())
    assert len(digests) == 1 + len(parts)


@pytest.mark.parametrize(
    ("name", "card", "prompt"),
    [
        ("multilingual-e5-large", "", "query: "),
        ("mine", '# Each input text should start with "query: " or "passage: ".', "query: "),
        ("multilingual-e5-large-instruct", "", None),
        ("mine", "", None),
    ],
)
def test_e5_is_known_by_its_name_or_its_card(name, card, prompt, tmp_path):
    (folder_of(tmp_path / name, *TEXT_MODEL) / "README.md").write_text(card)
    assert ModelFiles(str(tmp_path / name)).card_prompt() == prompt
