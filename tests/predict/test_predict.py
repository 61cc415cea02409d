import io
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression, Ridge

import sureness
from sureness._core.recipe import ModelRecipe
from sureness._predict.api import predict
from sureness._predict.reliability import bands_of, reliability_sentence
from sureness.hyperblocks import HyperblockClassifier, find_blocks
from tests.media.samples import messages, photos, tiny_bert

pytestmark = pytest.mark.filterwarnings("ignore::sureness.SurenessWarning")

GP = "evolve --population-size 60 --generations 4"
ANY_ROWS = "--strategy random --no-suspects"
VERBS = [
    "blocks",
    GP,
    "select --model knn --size 30 --strategy random",
    f"select --model svm --param C=9 --scale standard --size 30 {ANY_ROWS}",
]


def orchard(rows, seed):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "height": rng.normal(10, 3, rows).round(2),
            "soil": rng.choice(["clay", "loam", "sand"], rows),
            "planted": pd.Timestamp("2020") + pd.to_timedelta(rng.integers(900, size=rows), "D"),
            "row": rng.integers(5, size=rows),
        }
    )
    thrives = frame["height"] + 4 * (frame["soil"] == "loam") + rng.normal(size=rows) > 11
    frame.loc[::9, "height"] = np.nan
    return frame.assign(label=np.where(thrives, "=yes", "no"))


@pytest.fixture
def here(tmp_path, monkeypatch, no_page):
    monkeypatch.chdir(tmp_path)
    orchard(150, 0).to_csv("train.csv", index=False)
    orchard(80, 1).to_csv("new.csv", index=False)


@pytest.fixture(scope="module")
def folders():
    return {}


@pytest.fixture
def train(here, cli, folders, tmp_path_factory):
    """`train(verb)` puts its result for train.csv in `out`. Each verb runs once, and is copied."""

    def copy(verb):
        if verb not in folders:
            folder = tmp_path_factory.mktemp("trained")
            assert cli(f"{verb} train.csv --out", folder).code == 0
            folders[verb] = folder
        shutil.copytree(folders[verb], "out")

    return copy


def predictions(cli, words):
    done = cli(f"predict {words}")
    assert done.code == 0, done.err
    return pd.read_csv(io.StringIO(done.out))


@pytest.mark.parametrize("verb", VERBS)
def test_it_scores_what_the_verb_scored_on_that_file(verb, here, cli):
    expected = cli(f"{verb} train.csv --test new.csv --out out --json").json["test_score"]
    done = cli("predict out new.csv --out p.csv")
    assert f"is {expected:.3f} on the 80 labelled rows" in done.out
    written = pd.read_csv("p.csv")
    assert list(written)[:6] == [*orchard(1, 0), "prediction"]
    assert (written["prediction"] == written["label"]).mean() == pytest.approx(expected)
    assert set(written["prediction"]) == {"'=yes", "no"}  # text stays text in a spreadsheet


@pytest.mark.parametrize("verb", VERBS[:3])
def test_columns_go_by_name_in_any_format_and_labels_are_optional(verb, train, cli):
    train(verb)
    expected = predictions(cli, "out new.csv")["prediction"]
    other = (
        orchard(80, 1)
        .drop(columns="label")
        .iloc[:, ::-1]
        .rename(columns=str.upper)
        .assign(note="-")
    )
    other.to_excel("new.xlsx", index=False)
    other.to_csv("german.csv", sep=";", decimal=",", index=False, date_format="%d.%m.%Y")
    other[:1].to_csv("one.csv", index=False)
    for file in ("new.xlsx", "german.csv", "one.csv"):
        found = predictions(cli, f"out {file}")["prediction"]
        assert found.tolist() == expected[: len(found)].tolist()
    other[["note"]].assign(size=1).to_csv("lacking.csv", index=False)
    assert "lacks 'height'" in cli("predict out lacking.csv").err


@pytest.mark.parametrize("verb", VERBS[:3])
def test_python_predicts_the_same(verb, train, cli):
    train(verb)
    done, found = cli("predict out new.csv --json"), predict(Path("out"), Path("new.csv"))
    assert found.to_dict() == done.json
    assert repr(found) in done.err
    assert found.to_frame()["prediction"].tolist() == done.json["predictions"]
    if (result := sureness.load("out")).kind != "select":
        frame = orchard(80, 1)
        expected = result.predict(frame.assign(soil=" " + frame["soil"]))
        assert found.predictions.tolist() == expected.tolist()


def test_a_result_saved_from_python_reads_a_file_with_dates(here):
    train, new = orchard(150, 0), orchard(80, 1)
    late = train["planted"].dt.year > 2020
    result = find_blocks(train.drop(columns="label"), late.rename("late"))
    found = predict(result.save("out"), "new.csv")
    clear = (new["planted"] - pd.Timestamp("2021")).abs().dt.days > 30
    assert found.predictions[clear].tolist() == (new["planted"][clear].dt.year > 2020).tolist()


def resave(**changes):
    """Store the result in `out` with other fields, as anyone could."""
    for path in replace(sureness.load("out"), **changes).save("changed").glob("*.json"):
        path.replace(Path("out", path.name))
    shutil.rmtree("changed")


@pytest.mark.parametrize("file", ["train.csv --sample-weight 3", "train.arff"])
def test_the_recipe_refits_with_parameters_scale_and_weights(file, here, cli):
    rng = np.random.default_rng(0)
    rows = pd.DataFrame(rng.normal(size=(90, 2)).round(3), columns=["u", "v"])
    rows = rows.assign(row=rng.integers(1, 30, 90), mass=3 * rows["u"] + rows["v"] ** 2)
    rows.to_csv("train.csv", index=False)
    header = "@relation r\n" + "".join(f"@attribute {c} numeric\n" for c in ("u", "v", "mass"))
    lines = "".join(f"{u},{v},{mass},{{{w}}}\n" for u, v, w, mass in rows.itertuples(index=False))
    Path("train.arff").write_text(f"{header}@data\n{lines}")
    done = cli(f"select {file} --param alpha=40 --scale none --size 20 {ANY_ROWS} --out out")
    assert done.code == 0, done.err
    result = sureness.load("out")
    assert result.model_recipe == ModelRecipe("ridge", ("alpha=40",), "none")
    resave(command="sureness select other.csv --model tree")
    kept = rows.iloc[result.subset]
    for alpha, given in ((40, {}), (1, {"param": ["alpha=1"]})):
        truth = Ridge(alpha).fit(kept[["u", "v"]], kept["mass"], kept["row"])
        found = predict("out", "train.csv", **given).predictions.tolist()
        assert found == pytest.approx(truth.predict(rows[["u", "v"]]), abs=1e-4)


def test_a_folder_s_word_imports_and_fetches_nothing(here, cli, monkeypatch):
    monkeypatch.syspath_prepend(".")
    Path("planted.py").write_text("open('ran', 'w').close()\n")
    cli(f"select train.csv --model knn --size 9 {ANY_ROWS} --out out")
    honest = sureness.load("out")
    for option, changes in {
        "model": {"model_recipe": ModelRecipe("planted:model")},
        "param": {"model_recipe": ModelRecipe("LightGBM", ("forcedsplits_filename=x",))},
        "embed": {"recipe": replace(honest.recipe, embed="./encoder")},
    }.items():
        resave(**{"model_recipe": honest.model_recipe, "recipe": honest.recipe} | changes)
        with pytest.raises(sureness.InputError, match=f"repeat {option} here"):
            predict("out", "new.csv")
    resave(model_recipe=ModelRecipe("planted:model", ("C=1",)), recipe=honest.recipe)
    assert predict("out", "new.csv", model="tree").rows == 80
    assert not Path("ran").exists()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"data": pd.DataFrame()}, "data must be a path"),
        ({"model": Ridge()}, "model and param are text"),
        ({"param": {"C": 1}}, "model and param are text"),
        ({"scale": "none"}, "scale applies only to the folder of select"),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    stored = Path(__file__).parents[1] / "results/stored/4f85a27"
    with pytest.raises(sureness.InputError, match=message):
        predict(stored / "blocks", **{"data": stored / "seeds.csv"} | arguments)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"simplify": False},
        {"min_support": 4, "purity": 0.9},
        {"algorithm": "hypercube"},
        {"algorithm": "ihyper"},
    ],
)
@pytest.mark.parametrize("seed", range(3))
def test_stored_rules_decide_as_their_classifier(options, seed, tmp_path):
    train, new = (
        orchard(120, n).drop(columns="planted").assign(wet=lambda f: f["row"] > 2)
        for n in (seed, 9)
    )
    y, new = train.pop("label") == "no", new.drop(columns="label")
    new.loc[::7, "soil"], new.loc[::11, "soil"], new.loc[::13, "row"] = "chalk", None, np.nan
    model = HyperblockClassifier(**options)
    result = sureness.load(
        find_blocks(train, y, estimator=model, random_state=0).save(tmp_path / "o")
    )
    expected = model.fit(train.iloc[result.subset], y.iloc[result.subset]).explain(new)
    found = result.explain(new)
    assert found["prediction"].tolist() == expected["prediction"].tolist()
    inside = expected["inside"]
    assert found["rule"][inside].tolist() == [
        model.blocks_[n].rule for n in expected["block"][inside]
    ]
    assert found["rule"][~inside].str.match("nearest to: |otherwise").all()


@pytest.mark.parametrize("verb", [VERBS[0], VERBS[2]])
def test_unseen_categories_are_counted_and_named_once(verb, train, cli):
    train(verb)
    new = orchard(80, 1)
    new.loc[:2, "soil"] = ["chalk", "peat", "chalk"]
    new.to_csv("new.csv", index=False)
    warnings = [line for line in cli("predict out new.csv").err.splitlines() if "Warning" in line]
    assert warnings == [
        "Warning: The model doesn't know the categories of 3 rows: 'chalk', 'peat' in 'soil'."
    ]


def test_a_number_is_predicted_and_scored(here, cli):
    for name, seed in (("a.csv", 0), ("b.csv", 1)):
        orchard(90, seed).dropna().drop(columns="label").eval("mass = 2 * height + row").to_csv(
            name, index=False
        )
    expected = cli(f"select a.csv --test b.csv --size 20 {ANY_ROWS} --out out --json").json[
        "test_score"
    ]
    found = cli("predict out b.csv --json").json
    assert (found["scoring"], found["score"]) == ("r2", pytest.approx(expected))


@pytest.mark.parametrize("embedded", [False, True])
def test_text_is_encoded_as_it_was_for_select(embedded, here, cli, tmp_path, monkeypatch):
    monkeypatch.setenv("SURENESS_CACHE", "cache")
    embed = f"--embed {tiny_bert(tmp_path / 'bert')}" if embedded else ""
    for name, seed in (("a.csv", 0), ("b.csv", 1)):
        messages(seed=seed).to_csv(name, index=False)
    words = f"select a.csv --test b.csv --size 6 --scoring neg_log_loss --out out --json {embed}"
    expected = cli(f"{words} --keep-rows {ANY_ROWS}").json["test_score"]
    assert cli(f"predict out b.csv --json {embed}").json["score"] == pytest.approx(
        expected, rel=1e-3
    )
    assert ("repeat --embed" in cli("predict out b.csv").err) == embedded


def test_images_are_found_from_any_folder_and_an_unreadable_one_keeps_its_row(
    here, cli, tmp_path, monkeypatch
):
    photos(tmp_path / "photos"), photos(tmp_path / "more", each=3, seed=1)
    (tmp_path / "more/flat/broken.jpg").write_text("no")
    cli("select photos --size 8 --out out")
    monkeypatch.chdir("more")
    done = cli("predict ../out .")
    found = pd.read_csv(io.StringIO(done.out)).set_index("image")
    assert "1 image can't be read" in done.err
    assert found["prediction"].isna().tolist() == (found.index == "flat/broken.jpg").tolist()
    assert (found.dropna()["prediction"] == found.dropna()["class"]).all()


def test_nothing_is_written_over(train, cli):
    train("blocks")
    before = Path("new.csv").read_bytes()
    assert "exists" in cli("predict out new.csv --out new.csv").err
    assert Path("new.csv").read_bytes() == before
    assert [cli("predict out new.csv --out p.csv").code for _ in range(2)] == [0, 0]
    assert list(predictions(cli, "out p.csv"))[-4:] == [
        "prediction_before",
        "rule_before",
        "prediction",
        "rule",
    ]


def test_a_result_without_a_model_says_so(here, cli):
    cli("estimate train.csv --out out")
    assert "has no model" in cli("predict out new.csv").err
    cli(f"select train.csv --model knn --size 9 {ANY_ROWS} --out chosen")
    Path("chosen/kept.csv").unlink()
    assert "no kept.csv" in cli("predict chosen new.csv").err


def test_the_first_release_s_folders_predict(cli):
    tests = Path(__file__).parent.parent
    plants, stored = tests / "results/stored/plants.csv", tests / "results/stored/format-1"
    decided = sureness.load(stored / "blocks").decisions()
    found = np.array(cli("predict --json", stored / "blocks", plants).json["predictions"])
    assert (
        found[sureness.load(stored / "blocks").held_out.positions].astype(str).tolist()
        == decided["prediction"].tolist()
    )

    formula = sureness.gp.Formula.load(stored / "evolve/formula.json")
    expected = formula.predict(sureness.read_table(plants).X).tolist()
    assert cli("predict --json", stored / "evolve", plants).json["predictions"] == expected

    folder, messy = stored.parent / "8edecee/select", stored.parent / "8edecee/messy.csv"
    result, table = sureness.load(folder), sureness.read_table(messy)
    found = pd.Series(cli("predict --json", folder, messy).json["predictions"])
    written = sureness.read_table(messy, label="id", task="regression").y.index
    right = found.set_axis(written)[table.y.index].str.lower() == table.y.str.lower()
    assert right.iloc[result.test].mean() == pytest.approx(result.test_score)


def test_confidence_and_probabilities_are_scikit_learn_s_and_are_checked_on_the_file(here, cli):
    columns = ["row", "height", "label"]
    for name, seed in (("train.csv", 0), ("new.csv", 1)):
        orchard(400, seed)[columns].dropna().to_csv(name, index=False)
    timid = "--model logistic --scale none --param C=0.001"
    cli(f"select train.csv {timid} --size 90 {ANY_ROWS} --out o")
    kept, new = pd.read_csv("o/kept.csv"), pd.read_csv("new.csv")
    X, y = kept.iloc[:, -3:-1].to_numpy(), kept["label"].str.lstrip("'")
    model = LogisticRegression(C=0.001).fit(X, y)
    chances = model.predict_proba(new[columns[:2]].to_numpy())
    found = predict("o", "new.csv", probabilities=True)
    assert found.to_frame()[["p_=yes", "p_no"]].to_numpy(float) == pytest.approx(chances, abs=1e-3)
    assert found.confidence == pytest.approx(chances.max(axis=1), abs=1e-3)
    surest = found.confidence.argsort()[-found.calibration[-1].rows :]
    assert found.calibration[-1].right == (found.predictions == new["label"])[surest].mean()
    assert "too low" in repr(found)
    assert "confidence is unchecked" in repr(predict("o", "train.csv"))
    assert "p_no" not in predictions(cli, "o new.csv")


def test_a_campaign_s_confidence_is_checked_on_rows_that_the_model_did_not_learn(here, cli):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(400, 3)).round(3), columns=list("abc"))
    frame.to_csv("new.csv", index=False)
    frame.assign(label=[*rng.choice(["x", "y"], 300), *[""] * 100]).to_csv("train.csv", index=False)
    cli("suggest train.csv --model tree --given-at-random --out out")
    found = predict("out", "new.csv")
    (band,) = found.calibration  # a full tree is always sure, and these labels are coin tosses
    assert (band.confidence, band.right) == (1, pytest.approx(0.5, abs=0.12))
    assert f"too high: on {band.rows} unseen labels" in repr(found)


def test_a_calibrated_confidence_is_seldom_called_off():
    rng = np.random.default_rng(0)
    said = [
        reliability_sentence(bands_of(sure, rng.random(200) < sure), "row")
        for sure in rng.uniform(0.5, 1, (300, 200))
    ]
    assert 0.95 <= np.mean(["not clearly off" in each for each in said]) < 1


def test_rules_have_no_probabilities(train, cli):
    train("blocks")
    assert "no probabilities" in cli("predict out new.csv --probabilities").err
    assert predict("out", "new.csv").confidence is None
