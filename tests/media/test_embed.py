import importlib.util
import os

import numpy as np
import pytest

import sureness
from sureness._io.vectors import model_files, pretrained
from tests.media.samples import messages, stripes, tiny_bert

real_models = pytest.mark.skipif(
    not os.environ.get("SURENESS_TEST_MODELS"),
    reason="set SURENESS_TEST_MODELS=1 to download models",
)


@pytest.fixture(autouse=True)
def file(tmp_path, monkeypatch):
    monkeypatch.setenv("SURENESS_CACHE", str(tmp_path / "cache"))
    messages().to_csv(tmp_path / "f.csv", index=False)
    return tmp_path / "f.csv"


def vectors(file, embed):
    table = sureness.read_table(file, embed=embed)
    return table.vectors["message"](table.X["message"])


def test_a_folder_s_model_encodes_the_text(file, cli, tmp_path):
    done = cli("measure --plan-only --target 0.8", file, "--embed", tiny_bert(tmp_path / "bert"))
    assert "encoded by" in done.out
    assert "Plan on" in done.out


def test_a_second_run_needs_no_model_but_other_weights_do(file, tmp_path, monkeypatch):
    first, other = (tiny_bert(tmp_path / name, seed) for seed, name in enumerate("ab"))
    expected = vectors(file, first)
    assert np.abs(vectors(file, other) - expected).max() > 0.1
    monkeypatch.setattr(model_files.ModelFiles, "network", None)
    assert (vectors(file, first.rename(tmp_path / "moved")) == expected).all()


def test_a_damaged_cache_only_warns(file, tmp_path):
    expected = vectors(file, tiny_bert(tmp_path / "bert"))
    next((tmp_path / "cache").iterdir()).write_text("rubbish " * 100)
    with pytest.warns(sureness.SurenessWarning, match="can't be kept"):
        assert vectors(file, tmp_path / "bert") == pytest.approx(expected)


def test_what_is_lacking_is_said_with_what_to_do(file, cli, tmp_path, monkeypatch):
    bert = tiny_bert(tmp_path / "bert")
    assert "no column of text" in cli("measure iris --embed", bert).err
    (bert / "model.safetensors").write_text("cut short")
    assert "can't be run" in cli("measure", file, "--embed", bert).err
    (bert / "config.json").write_text('{"model_type": "llama"}')
    assert "ONNX version" in cli("measure", file, "--embed", bert).err

    def offline(*arguments):
        raise OSError("no network")

    monkeypatch.setattr("huggingface_hub.list_repo_files", offline)
    assert "give its folder to --embed" in cli("measure --embed some/model", file).err
    monkeypatch.setattr(
        model_files,
        "find_spec",
        lambda name: name != "tokenizers" and importlib.util.find_spec(name),
    )
    assert "pip install '.[embed]'" in cli("measure --embed auto", file).err


def test_auto_goes_by_the_language():
    found = [
        pretrained.default_text_model(messages(language=each)["message"].tolist())
        for each in ("en", "ru", "zh")
    ]
    assert found == [pretrained.ENGLISH_MODEL, *[pretrained.MULTILINGUAL_MODEL] * 2]


@real_models
def test_our_bert_agrees_with_onnx_runtime(file):
    ours, theirs = (vectors(file, name) for name in ("auto", "Xenova/all-MiniLM-L6-v2"))
    assert ours.shape == (120, 384)
    assert (ours * theirs).sum(axis=1).min() > 0.9999
    assert (ours[:1] * ours[2::2]).sum(axis=1).mean() > (ours[:1] * ours[1::2]).sum(
        axis=1
    ).mean() + 0.1


@real_models
def test_our_dinov2_agrees_with_pytorch(tmp_path, monkeypatch):
    monkeypatch.setattr(pretrained, "SMALL_SIDE", 112)  # so that the picture is not resized
    stripes(True, np.random.default_rng(0), (112, 112)).save(tmp_path / "a.png")
    model = pretrained.ImageModel(model_files.model_files(pretrained.IMAGE_MODEL), 112)
    # From Dinov2Model of transformers, on the same pixels.
    expected = [-0.0462, 0.0188, 0.0995, -0.0261, 0.0354, -0.0251]
    assert model([str(tmp_path / "a.png")])[0, :6] == pytest.approx(expected, abs=0.001)
