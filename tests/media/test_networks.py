"""Vectors against those of the libraries, used as their own manuals show. It needs the extra."""

import json
import os
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

import sureness
from sureness._io.vectors import pretrained
from sureness._io.vectors.choosing import ENGLISH_MODEL, IMAGE_MODEL, Embedding
from tests.media.samples import TINY, messages, photos, stripes, tiny_bert

pytest.importorskip("torch", reason="needs the extra embed")

import sentence_transformers as st
import transformers
from sentence_transformers.sentence_transformer import modules as layers

real_models = pytest.mark.skipif(
    not os.environ.get("SURENESS_TEST_MODELS"),
    reason="set SURENESS_TEST_MODELS=1 to download models",
)
TEXTS = [*messages(12)["message"], "card", "why is my transfer late " * 200]
SMALL_IMAGES = TINY | {"image_size": 32, "patch_size": 8}


@pytest.fixture(autouse=True)
def file(tmp_path, monkeypatch):
    transformers.set_seed(0)
    monkeypatch.setenv("SURENESS_CACHE", str(tmp_path / "cache"))
    messages().to_csv(tmp_path / "f.csv", index=False)
    return tmp_path / "f.csv"


@pytest.fixture
def bert(tmp_path, capsys):
    folder = tiny_bert(tmp_path / "bert")
    capsys.readouterr()
    return folder


@pytest.fixture
def pictures(tmp_path):
    rng, paths = np.random.default_rng(0), []
    for number, size in enumerate([(32, 32), (48, 90), (1_200, 1_000)]):
        paths.append(str(tmp_path / f"{number}.jpg"))
        stripes(number % 2, rng, size).save(paths[-1])
    return paths


def of_texts(model):
    return Embedding(str(model)).for_texts(TEXTS)(TEXTS)


def of_images(model, paths):
    return Embedding(str(model)).for_images()(paths)


def inputs_for(model, paths):
    processor = transformers.AutoImageProcessor.from_pretrained(model)
    return processor(images=[Image.open(path) for path in paths], return_tensors="pt")


def assert_alike(ours, theirs):
    theirs = np.array(theirs.tolist()).reshape(ours.shape)
    assert ours == pytest.approx(theirs / np.linalg.norm(theirs, axis=1, keepdims=True), abs=1e-4)


def edit(path, **settings):
    path.write_text(json.dumps(json.loads(path.read_text()) | settings))


def test_a_folder_s_model_encodes_the_text_quietly(file, cli, bert):
    done = cli("measure --plan-only --target 0.8", file, "--embed", bert)
    assert "encoded by" in done.out
    assert "Plan on" in done.out
    assert "Loading" not in done.err
    assert transformers.logging.is_progress_bar_enabled()
    assert "no column of text" in cli("measure iris --embed", bert).err


@pytest.mark.parametrize("pooling", ["mean", "cls", "max", "lasttoken"])
def test_pooling_dense_layer_prompt_and_length_are_the_model_s(pooling, bert, tmp_path):
    first = layers.Transformer(str(bert), max_seq_length=9)
    model = st.SentenceTransformer(
        modules=[first, layers.Pooling(32, pooling), layers.Dense(32, 8)],
        prompts={"mine": "please help "},
        default_prompt_name="mine",
    )
    model.save(str(tmp_path / "whole"), create_model_card=False)
    assert_alike(of_texts(tmp_path / "whole"), model.encode(TEXTS))


def test_e5_gets_its_prefix(bert):
    model = st.SentenceTransformer(str(bert))
    assert_alike(of_texts(bert), model.encode(TEXTS))
    found = of_texts(bert.rename(bert.with_name("e5-small")))
    assert_alike(found, model.encode([f"query: {text}" for text in TEXTS]))


def test_settings_choose_neither_precision_nor_kernels(bert):
    expected = of_texts(bert)
    edit(bert / "config.json", dtype="bfloat16", attn_implementation="no-such-kernel")
    assert of_texts(bert) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize(
    "settings", [{}, {"do_normalize": False}, {"size": {"shortest_edge": 64}, "resample": 0}]
)
def test_an_image_is_prepared_as_the_model_says(settings, pictures, tmp_path):
    model = transformers.Dinov2Model(transformers.Dinov2Config(**SMALL_IMAGES)).eval()
    model.save_pretrained(folder := tmp_path / "model")
    usual = {"size": {"shortest_edge": 36}, "crop_size": 32}
    transformers.BitImageProcessorPil(**usual | settings).save_pretrained(folder)
    assert_alike(of_images(folder, pictures), model(**inputs_for(folder, pictures)).pooler_output)


@pytest.fixture
def classifier(tmp_path):
    model = transformers.ViTForImageClassification(transformers.ViTConfig(**SMALL_IMAGES)).eval()
    model.save_pretrained(tmp_path / "vit")
    transformers.ViTImageProcessorPil(size=32).save_pretrained(tmp_path / "vit")
    return model, tmp_path / "vit"


def test_a_classifier_gives_what_its_head_reads(classifier, pictures):
    model, folder = classifier
    expected = model.vit(**inputs_for(folder, pictures)).last_hidden_state[:, 0]
    assert_alike(of_images(folder, pictures), expected)


def test_16_bits_give_what_8_do_and_a_damaged_image_is_named(classifier, tmp_path):
    folder = photos(tmp_path / "photos", each=6)
    (folder / "flat/cut.png").write_bytes((folder / "flat/1.png").read_bytes()[:80])
    assert "cut.png" in sureness.read_table(folder, embed=classifier[1]).warnings[0]
    dark, paths = np.arange(100, dtype=np.uint8).reshape(10, 10), []
    for pixels in (dark, dark * np.uint16(257)):
        paths.append(str(tmp_path / f"{pixels.dtype}.png"))
        Image.fromarray(pixels).save(paths[-1])
    eight, sixteen = of_images(classifier[1], paths)
    assert sixteen == pytest.approx(eight, abs=1e-6)


def test_a_model_of_both_kinds_serves_images(bert, pictures):
    config = transformers.CLIPConfig(text_config=TINY, vision_config=SMALL_IMAGES)
    model = transformers.CLIPModel(config).eval()
    model.save_pretrained(bert)
    transformers.CLIPImageProcessorPil(size=32, crop_size=32).save_pretrained(bert)
    expected = model.get_image_features(**inputs_for(bert, pictures)).pooler_output
    assert_alike(of_images(bert, pictures), expected)


def test_weights_that_are_lacking_or_cut_short_are_refused(file, cli, bert):
    edit(bert / "config.json", num_hidden_layers=2)
    assert "weights lack encoder.layer.1" in cli("measure", file, "--embed", bert).err
    weights = bert / "model.safetensors"
    weights.write_bytes(weights.read_bytes()[:9_000])
    assert "can't be run" in cli("measure", file, "--embed", bert).err


def test_a_second_run_resumes_the_study_and_imports_no_torch(file, cli, bert, tmp_path):
    words = ["measure", file, "--embed", bert, "--out", tmp_path / "out", "--assurance", "none"]
    words += ["--splits", "1", "--runs", "1", "--jobs", "1"]
    assert cli("", *words).code == 0
    command = [sys.executable, "-X", "importtime", "-m", "sureness", *words, "--resume"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "numpy" in imported and "torch" not in imported


def test_other_weights_or_libraries_share_no_vectors(bert, tmp_path, monkeypatch):
    expected = of_texts(bert)
    assert np.abs(of_texts(tiny_bert(bert, seed=1)) - expected).max() > 0.1
    monkeypatch.setattr(pretrained, "version", lambda library: "99")
    of_texts(bert)
    assert len(list((tmp_path / "cache").iterdir())) == 3


def test_a_damaged_cache_only_warns(bert, tmp_path):
    expected = of_texts(bert)
    next((tmp_path / "cache").iterdir()).write_text("rubbish " * 100)
    with pytest.warns(sureness.SurenessWarning, match="can't be kept"):
        assert of_texts(bert) == pytest.approx(expected)


def test_a_name_that_cannot_be_fetched_says_what_to_do(file, cli, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    assert "give its folder to --embed" in cli("measure --embed some/model", file).err


@real_models
def test_half_a_download_is_refused_offline_and_finished_online(tmp_path, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "hub"))
    Embedding(ENGLISH_MODEL)
    next((tmp_path / "hub").rglob("sentence_bert_config.json")).unlink()
    with monkeypatch.context() as offline:
        offline.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
        with pytest.raises(sureness.InputError, match="incomplete"):
            Embedding(ENGLISH_MODEL)
    assert_alike(of_texts("auto"), st.SentenceTransformer(ENGLISH_MODEL).encode(TEXTS))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    assert of_texts("auto").shape == (len(TEXTS), 384)


@real_models
def test_the_default_image_model_gives_its_own_vectors(pictures):
    model = transformers.AutoModel.from_pretrained(IMAGE_MODEL)
    expected = model(**inputs_for(IMAGE_MODEL, pictures)).pooler_output
    assert_alike(of_images("auto", pictures), expected)
