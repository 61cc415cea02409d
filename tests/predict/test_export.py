import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import skops.io
from hypothesis import example, given, settings
from hypothesis import strategies as st
from sklearn.datasets import dump_svmlight_file

import sureness
from sureness._core.problem import Problem
from sureness._core.sample import DataSummary
from sureness._engine.fitter import Fitter
from sureness._io.reading.formats import open_source, read_sheet
from sureness._io.reading.hints import Hints
from sureness._io.reading.new_rows import read_new_rows
from sureness._io.reading.remarks import Remarks
from sureness._predict import export
from sureness._predict.plain_encoding import plain_encoder
from sureness._predict.plain_steps import call, chain
from tests.media.samples import messages, photos

pytestmark = pytest.mark.filterwarnings("ignore::sureness.SurenessWarning")

SELECT = "--size 60 --strategy random --no-suspects --out out"
SOILS = ["clay", "dark-loam", "Straße", "=sand", "true", "007", "...", "None"]
WITHOUT_SURENESS = """
import json, sys

sys.modules["sureness"] = None
try:
    import sureness._io.encoding
except ImportError:
    pass
else:
    sys.exit("sureness can be imported")

import pandas as pd, skops.io

model = skops.io.load("model.skops", trusted=sys.argv[1:])
rows = pd.read_csv("new.csv", dtype={"soil": str}, keep_default_na=False, na_values=[""])
print(json.dumps([model.predict(rows).tolist(), model.predict_proba(rows).tolist()]))
"""
OWN_MODELS = """
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

class Mine(LogisticRegression):
    pass

words = make_pipeline(TfidfVectorizer(), LogisticRegression())
numbers = make_pipeline(StandardScaler(), LogisticRegression())
soils = make_pipeline(make_column_transformer((OneHotEncoder(), ["soil"])), LogisticRegression())
"""


def new_rows(file, data, hints):
    sheet = read_sheet(open_source(file), hints, Remarks(), hints.recipe.names)
    return read_new_rows(sheet, data, hints, None, Remarks())


def plots(rows, seed):
    """Every kind of column, with blanks in each."""
    rng = np.random.default_rng(seed)
    frame = messages(rows, seed=seed).assign(
        height=rng.normal(10, 3, rows).round(2),
        soil=rng.choice(SOILS, rows),
        planted=pd.Timestamp("1968") + pd.to_timedelta(rng.integers(40_000, size=rows), "h"),
        depth=rng.integers(5, size=rows),
    )
    for name in ("message", "height", "soil", "planted"):
        frame[name] = frame[name].mask(rng.random(rows) < 0.08)
    return frame


def loaded(exported):
    return skops.io.load(exported.file, trusted=list(exported.trusted))


@pytest.fixture
def here(tmp_path, monkeypatch, no_page):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    Path("models_to_export.py").write_text(OWN_MODELS)


@pytest.fixture
def selected(here, cli):
    def select(frame, flags=""):
        frame.to_csv("train.csv", index=False)
        done = cli(f"select train.csv {SELECT} {flags}")
        assert done.code == 0, done.err

    return select


def test_the_proven_model_runs_where_sureness_cannot_be_imported(here, cli, monkeypatch):
    truth, fits = plots(400, 0), []
    truth.assign(label=truth["label"].where(truth.index < 20)).to_csv("data.csv", index=False)
    fit = Fitter.fit
    monkeypatch.setattr(Fitter, "fit", lambda *given: fits.append(fit(*given)) or fits[-1])
    command = "suggest data.csv --out out --model forest --param n_estimators=5 --target 0.6 --json"
    while (result := cli(command).json)["verdict"] != "met":
        batch = pd.read_csv("out/to-label.csv", dtype=str, keep_default_na=False)
        batch["label"] = truth["label"].to_numpy()[batch["row"].astype(int) - 2]
        batch.to_csv("out/to-label.csv", index=False)
        fits.clear()
    proven = fits[0]
    exported = cli("predict out --export model.skops --json").json
    assert exported["checked_rows"] == result["trained"] < result["labelled"]

    plots(50, 1).drop(columns="label").iloc[:, ::-1].assign(extra=1).to_csv("new.csv", index=False)
    script = [sys.executable, "-I", "-W", "error", "-c", WITHOUT_SURENESS, *exported["trusted"]]
    done = subprocess.run(script, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    labels, chances = json.loads(done.stdout)
    ours = sureness.predict("out", "new.csv", probabilities=True).to_frame()
    assert labels == ours["prediction"].tolist()
    assert chances == ours[["p_card", "p_transfer"]].to_numpy().tolist()
    folder = sureness.load("out")
    rows = new_rows("new.csv", folder.data, Hints(recipe=folder.recipe))
    X = proven.transformer.transform(rows.X)
    assert chances == proven.model.predict_proba(X).tolist()
    # With these two, a file could run any code.
    assert not [name for name in exported["trusted"] if name.startswith(("operator", "builtins"))]


@pytest.fixture(scope="module", params=["minmax", "standard", "none"])
def encoders(request, tmp_path_factory):
    """The reader with the fitted encoder, and their plain copy, each from a frame of cells."""
    folder, scale = tmp_path_factory.mktemp("encoders"), request.param
    options = {"standard": {"missing": ["-999", "unknown"]}, "none": {"categorical": ["soil"]}}
    plots(150, 0).to_csv(folder / "train.csv", index=False)
    table = sureness.read_table(folder / "train.csv", **options.get(scale, {}))
    encoder = table.preprocess.set_params(scale=scale, most_levels=5 if scale == "none" else 100)
    encoder.fit(table.X[:60])
    data = DataSummary.of(Problem.of(table.X, table.y, {}, []))

    def ours(frame):
        frame.to_csv(folder / "new.csv", index=False, quoting=1)
        hints = Hints(recipe=table.recipe, header=1, separator=",", encoding="utf-8")
        return encoder.transform(new_rows(str(folder / "new.csv"), data, hints).X)

    plain = plain_encoder(encoder, table.recipe, table.X)
    return ours, lambda frame: plain.transform(frame)  # Hypothesis would print it for each example


BLANKS = st.sampled_from([None, np.nan, "", " ", "NA", "?", "#REF!", "unknown", "-999"])
WORDS = st.text(st.characters(categories=["L", "M", "N", "P", "S", "Zs"]), max_size=12)
RESPELLED = st.builds(
    lambda before, change, soil, after: before + change(soil) + after,
    st.sampled_from(["", "", " ", "\xa0", "'"]),
    st.sampled_from([str, str.upper, str.title, lambda soil: soil.replace("-", "  ")]),
    st.sampled_from([*SOILS, "dark_loam", "ｃｌａｙ", "1", "7", "peat", "…"]),  # noqa: RUF001
    st.sampled_from(["", "", " ", ".", " ;", "'"]),
)
MESSAGES = st.lists(
    st.sampled_from(["Card", "lost", "é", "e\u0301", "\n", "'"]) | WORDS, max_size=6
)
ROWS = st.fixed_dictionaries(
    {
        "message": BLANKS | MESSAGES.map(" ".join),
        "height": st.sampled_from([None, np.nan, -999]) | st.floats(-1e6, 1e6),
        "soil": RESPELLED | BLANKS | WORDS,
        "planted": st.none() | st.datetimes(pd.Timestamp("1700"), pd.Timestamp("2250")),
        "depth": st.integers(-1000, 9),
    }
)
PLAIN = {"message": "my card", "height": 1, "soil": "clay", "planted": "2024-02-29", "depth": 1}
WIDE = [PLAIN | {"message": "card " * 1999 + "lost, " + "transfer " * n} for n in (0, 900)]
SPELLED = [PLAIN | {"soil": soil} for soil in ["STRASSE", "Dark Loam.", "TRUE", "7", "…", *SOILS]]


@settings(max_examples=5)
@given(rows=st.lists(ROWS, min_size=10, max_size=20))
@example(rows=WIDE + SPELLED)
@example(rows=[PLAIN | {"planted": "2023-12-31T23:30:00-02:00"}])
def test_plain_steps_encode_dirty_rows_to_the_bit_as_the_reader_and_encoder_do(rows, encoders):
    ours, plain = encoders
    frame = pd.DataFrame(rows)
    np.testing.assert_array_equal(plain(frame), ours(frame), strict=True)


@pytest.mark.parametrize("cells", [{"height": "1,5"}, {"height": "47%"}, {"planted": "03/04/2024"}])
def test_a_cell_that_only_the_reader_can_parse_is_an_error_and_no_blank(cells, encoders):
    with pytest.raises(ValueError, match=next(iter(cells.values()))):
        encoders[1](pd.DataFrame([PLAIN | cells]))


def test_codes_that_pandas_read_as_numbers_and_columns_that_make_a_vector(selected):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(120, 32))).add_prefix("v[").add_suffix("]")
    frame = frame.mask(rng.random(frame.shape) < 0.01).assign(
        code=rng.choice(["007", "12", "1.50", None], 120), label=rng.normal(size=120)
    )
    selected(frame, "--categorical code")
    rows, model = pd.read_csv("train.csv"), loaded(sureness.predict("out", export="m.skops"))
    assert rows["code"].dtype == float
    expected = sureness.predict("out", "train.csv").predictions.astype(float)
    for typed in (rows, rows.convert_dtypes()):
        np.testing.assert_allclose(model.predict(typed), expected, atol=1e-6)


@pytest.mark.parametrize(
    ("model", "columns"),
    [
        ("xgboost", ["height", "depth"]),
        ("svm", ["height", "depth"]),
        ("models_to_export:numbers", ["depth"]),
        ("models_to_export:words", ["message"]),
    ],
)
def test_other_models_answer_as_predict_does(model, columns, selected):
    selected(plots(120, 0)[[*columns, "label"]], f"--model {model}")
    (rows := plots(30, 1)).to_csv("new.csv", index=False)
    exported = sureness.predict("out", export="m.skops", model=model)
    assert list(exported.columns) == columns
    ours, theirs = sureness.predict("out", "new.csv", model=model), loaded(exported)
    assert theirs.predict(rows).tolist() == ours.predictions.tolist()
    if model != "svm":
        assert theirs.predict_proba(rows).max(axis=1).tolist() == ours.confidence.tolist()


def test_a_model_of_a_libsvm_file_takes_a_matrix(here, cli, iris):
    dump_svmlight_file(*iris, "iris.libsvm", zero_based=False)
    assert cli(f"select iris.libsvm {SELECT}").code == 0
    exported = sureness.predict("out", export="m.skops")
    assert "It takes a matrix" in repr(exported)
    chances = loaded(exported).predict_proba(np.pad(iris[0], [(0, 0), (1, 0)])).max(axis=1)
    np.testing.assert_allclose(chances, sureness.predict("out", "iris.libsvm").confidence, 1e-6)


def refused(cli, words=""):
    done = cli(f"predict out --export m.skops {words}")
    assert done.code and not Path("m.skops").exists()
    return " ".join(done.err.split())


def test_refusals_name_their_cause(selected, cli, monkeypatch):
    selected(plots(120, 0)[["soil", "label"]])
    assert "code of 'models_to_export.Mine'" in refused(cli, "--model models_to_export:Mine")
    assert "code of 'HyperblockClassifier'" in refused(cli, "--model hyperblocks")
    assert "it is a pipeline" in refused(cli, "--model models_to_export:soils")
    assert "pretrained network" in refused(cli, "--embed auto")
    assert "either" in refused(cli, "train.csv") and "either" in cli("predict out").err
    assert "no --out" in refused(cli, "--out p.csv")
    assert "reads no file" in refused(cli, "--decimal comma")
    assert "exists" in cli("predict out --export train.csv").err
    monkeypatch.setattr(export, "find_spec", lambda _: None)
    assert "'.[export]'" in refused(cli)


@pytest.mark.parametrize(
    ("command", "cause"),
    [("select photos --size 6 --strategy random", "the images in"), ("blocks iris", "of blocks")],
)
def test_images_and_rules_are_refused(command, cause, here, cli):
    photos(Path("photos"), each=10)
    assert cli(f"{command} --out out").code == 0
    assert cause in refused(cli)


@pytest.mark.parametrize("label", ["label", "depth"])
def test_a_copy_that_answers_otherwise_is_not_written(label, selected, cli, monkeypatch):
    task = "classification" if label == "label" else "regression"
    selected(plots(120, 0)[["height", label]], f"--task {task}")
    shifted = lambda *given: chain(plain_encoder(*given), call(np.add, 0.01))  # noqa: E731
    monkeypatch.setattr(export, "plain_encoder", shifted)
    assert "answers otherwise on 60 rows" in refused(cli)
