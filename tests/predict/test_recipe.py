"""A later file is read as the first one was, unless its own cells show another dialect."""

import hashlib
import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import sureness

pytestmark = pytest.mark.filterwarnings("ignore::sureness.SurenessWarning")

VERBS = [
    "blocks",
    "evolve --population-size 80 --generations 4",
    "select --model tree --size 60 --strategy random --no-suspects",
]
FOLDER_FILES = Path("out/result.json"), Path("out/manifest.json")
DOSES = np.r_[np.random.default_rng(0).uniform(0.1, 9.9, 118).round(3), 0.5, 12.25]
DAYS = pd.Timestamp("2023") + pd.to_timedelta(np.random.default_rng(0).permutation(364)[:200], "D")


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch, no_page):
    monkeypatch.chdir(tmp_path)


def write_doses(name="train.csv", **dialect):
    frame = pd.DataFrame({"dose": DOSES, "label": np.where(DOSES > 5, "high", "low")})
    frame.to_csv(name, index=False, **dialect or {"sep": ";", "decimal": ","})


def predicted(cli, text, *flags):
    Path("new.csv").write_text(text, "utf-8")
    return cli("predict out new.csv --json", *flags).json["predictions"]


def as_format_1():
    """Such a folder has only the command line and the reader's notes."""
    stored, manifest = (json.loads(path.read_bytes()) for path in FOLDER_FILES)
    del stored["recipe"], stored["model_recipe"]
    content = json.dumps(stored).encode()
    manifest |= {"format": 1, "sha256": hashlib.sha256(content).hexdigest()}
    for path, text in zip(FOLDER_FILES, (content, json.dumps(manifest).encode()), strict=True):
        path.write_bytes(text)


@pytest.mark.parametrize("earlier_release", [False, True])
@pytest.mark.parametrize("verb", VERBS)
def test_the_first_file_decides_what_the_new_one_leaves_open(verb, earlier_release, cli):
    write_doses()
    assert cli(f"{verb} train.csv --keep dose --out out").code == 0
    if earlier_release:
        as_format_1()
    for text in (
        "dose;id\n2,345;a\n8,125;b\n",
        'dose,id\n"2,345",a\n"8,125",b\n',
        "dose\tid\n2,345\ta\n8,125\tb\n",
        "dose,id\n2.345,a\n8.125,b\n",
        "dose,id\n2.5,a\n8.125,b\n",
        '{"dose": 2.345}\n{"dose": 8.125}\n',
    ):
        assert predicted(cli, text) == ["low", "high"], text


def test_thousands_stay_thousands(cli):
    prices = (DOSES * 1000).round()
    cells = [f"{price:,.0f}".replace(",", ".") + ",00" for price in prices]
    frame = pd.DataFrame({"price": cells, "label": np.where(prices > 5000, "high", "low")})
    frame.to_csv("train.csv", sep=";", index=False)
    cli("blocks train.csv --keep price --out out")
    assert predicted(cli, "price;id\n2.345;a\n8.125;b\n") == ["low", "high"]
    # In another dialect, nothing tells whether these are thousands.
    Path("new.csv").write_text("price,id\n2.345,a\n8.125,b\n")
    done = cli("predict out new.csv")
    assert (done.code, "'price'" in done.err, "--decimal" in done.err) == (2, True, True)
    assert predicted(cli, "price,id\n2.345,a\n8.125,b\n", "--decimal", "point") == ["low", "low"]


@pytest.mark.parametrize("verb", [VERBS[0], VERBS[2]])
def test_the_day_stays_first(verb, cli):
    frame = pd.DataFrame({"sold": DAYS.strftime("%d/%m/%Y")})
    frame.assign(label=np.where(DAYS.month > 6, "late", "early")).to_csv("train.csv", index=False)
    assert cli(f"{verb} train.csv --out out").code == 0
    assert predicted(cli, "sold,id\n11/02/2023,a\n02/11/2023,b\n") == ["early", "late"]
    assert predicted(cli, "sold,id\n02/25/2023,a\n11/02/2023,b\n") == ["early", "late"]
    assert predicted(cli, "sold,id\n2023-02-11,a\n2023-11-02,b\n") == ["early", "late"]
    Path("new.csv").write_text("sold,id\n11-02-2023,a\n")
    done = cli("predict out new.csv")
    assert (done.code, "'sold'" in done.err, "--dates" in done.err) == (2, True, True)


@pytest.mark.parametrize("verb", [VERBS[0], VERBS[2]])
def test_kinds_markers_and_spellings_last(verb, cli):
    zones = np.tile(["1", "2", "NA", "North"], 40)
    frame = pd.DataFrame({"zone": zones, "depth": np.random.default_rng(0).normal(size=160)})
    frame.assign(label=np.char.add("in ", zones)).to_csv("train.csv", index=False)
    assert cli(f"{verb} train.csv --missing -999 --keep zone --out out").code == 0
    assert predicted(cli, "zone,depth\n1,0.5\n2,-999\n") == ["in 1", "in 2"]
    assert predicted(cli, "zone,depth\nNA,0.5\nnorth,0.1\n") == ["in NA", "in North"]


def test_labels_in_another_coding_give_no_score(cli):
    write_doses()
    cli("blocks train.csv --keep dose --out out")
    Path("new.csv").write_text("dose,label\n2.5,0\n8.5,1\n")
    done = cli("predict out new.csv --json")
    assert (done.json["predictions"], done.json["score"]) == (["low", "high"], None)
    assert "has the labels '0', '1'" in done.err


def test_the_recipe_names_no_category_without_row_values(cli):
    towns = np.tile(["Leeds", "York"], 60)
    pd.DataFrame({"town": towns, "dose": DOSES, "label": DOSES > 5}).to_csv("t.csv", index=False)
    for flag, expected in (("", ("Leeds", "York")), ("--no-row-values", ())):
        cli(f"estimate t.csv --out out{len(flag)} {flag}")
        assert sureness.load(f"out{len(flag)}").recipe.features["town"].categories == expected


def test_a_campaign_keeps_its_recipe_and_follows_a_new_dialect(cli):
    def write(doses, **dialect):
        frame = pd.DataFrame({"dose": doses, "label": ""})
        frame.to_csv("pool.csv", index=False, float_format="%.3f", **dialect)

    def answer():
        batch = pd.read_csv("out/to-label.csv", dtype=str)
        doses = batch["dose"].str.replace(",", ".").astype(float)
        batch.assign(label=np.where(doses > 5, "high", "low")).to_csv(
            "out/to-label.csv", index=False
        )

    def labelled():
        done = cli("suggest pool.csv --out out --size 20 --model tree --keep dose")
        assert done.code == 0, done.err
        return sum(entry["label"] is not None for entry in json.loads(record.read_text())["log"])

    record, open_doses = Path("out/campaign.json"), DOSES[DOSES >= 1]
    write(open_doses, decimal=",")  # "2,345" between commas would pass for thousands
    assert cli("suggest pool.csv --out out --size 20 --model tree --decimal comma").code == 0
    answer()
    assert labelled() == 20
    answer()
    write(open_doses)
    assert labelled() == 40
    rows = pd.read_csv(io.StringIO(cli("predict out pool.csv").out))
    assert (rows["prediction"] == np.where(open_doses > 5, "high", "low")).mean() > 0.9
    assert (rows["predicted_by"] == "label").sum() == 40


@pytest.mark.parametrize(("first", "later"), [("{}%", "{}"), ("{}", "{}%")])
@pytest.mark.parametrize("rates", [np.arange(10, 70), np.arange(10, 70) / 80])
def test_a_percent_sign_may_not_come_or_go(first, later, rates, read_both):
    with pytest.raises(sureness.InputError, match=r"'x'.*percent sign"):
        read_both(map(first.format, rates), map(later.format, rates))
    assert read_both(map("{}%".format, rates), rates / 100).tolist() == pytest.approx(rates / 100)
    assert read_both(rates / 100, map("{}%".format, rates)).tolist() == pytest.approx(rates / 100)


def test_currencies_are_not_mixed(read_both):
    dollars, yen = ([f"{sign}{n}.5" for n in range(60)] for sign in "$¥")
    for first, later in ((dollars, yen), (dollars[:30] + yen[:30], dollars)):
        with pytest.raises(sureness.InputError, match=r"'x'.*currencies '\$', '¥'"):
            read_both(first, later)
    assert read_both(dollars, range(60)).tolist() == list(range(60))


@pytest.mark.parametrize(
    ("form", "value"), [("R$ {},5", 7.5), ("{},-", 7), ("%{},5", 0.075), ("{},5 €", 7.5)]
)
def test_numbers_as_other_countries_write_them(form, value, read_both):
    cells = list(map(form.format, range(60)))
    assert read_both(cells, cells).iloc[7] == pytest.approx(value)


def test_a_number_with_the_other_mark_is_read_where_it_can_mean_nothing_else(read_both):
    assert read_both(np.arange(60) / 8, ["1.5", "3.25", "2,5"] * 20)[:3].tolist() == [
        1.5,
        3.25,
        2.5,
    ]


def test_a_point_between_semicolons_is_not_taken_from_a_file_with_commas():
    Path("train.csv").write_text("x,label\n" + '"5,312",a\n"1,212",b\n987,b\n' * 9)
    Path("test.csv").write_text("x;label\n800;b\n5.200;a\n")
    assert sureness.read_table("train.csv", test="test.csv").test[0]["x"].tolist() == [800, 5200]


def test_a_later_file_keeps_the_century_of_the_first(read_both):
    births = pd.date_range("1950", "1999", periods=60).floor("D")
    first, later = (dates.strftime("%d-%b-%y") for dates in (births, births[:1].repeat(60)))
    assert set(read_both(first, later)) == {births[0]}


@pytest.mark.parametrize(
    ("usual", "odd"), [("81%", "48"), ("48", "81%"), ("0.7%", "0.5"), ("81%", "1")]
)
def test_a_column_may_not_mix_percentages_with_bare_ones(usual, odd, read_both):
    with pytest.raises(sureness.InputError, match=r"'x'.*percent sign.*see row 61\."):
        read_both([usual] * 59 + [odd], [usual] * 60)
    assert read_both(["40%"] * 60, ["0", "0.4", "45%"] * 20)[:3].tolist() == [0, 0.4, 0.45]
    assert read_both(["40%"] * 60, ["1", "0.4", "0.3", "12%"] * 15)[:4].tolist() == [
        1,
        0.4,
        0.3,
        0.12,
    ]


def test_a_later_file_keeps_its_year_first(read_both):
    first, later = DAYS[:60], DAYS[:1].repeat(60)
    found = read_both(first.strftime("%y-%m-%d"), later.strftime("%y-%m-%d"), dates="year-first")
    assert found.tolist() == later.tolist()


@pytest.mark.parametrize("names", [("01", "00"), ("True", "False")])
def test_categories_outlast_being_saved_as_numbers(names, read_both):
    assert read_both(names * 30, [1, 0] * 30, categorical="x").tolist() == [*names] * 30


def test_dates_that_became_numbers_are_an_error(read_both):
    with pytest.raises(sureness.InputError, match=r"'x'.*45000.*training file has dates"):
        read_both(DAYS[:60].date, range(45_000, 45_060))


def test_another_locale_does_not_inherit_the_order_of_dates():
    Path("train.csv").write_text("x;day;label\n" + "1,5;27/01/2024;a\n2,5;03/02/2024;b\n" * 9)
    Path("test.csv").write_text("x,day,label\n1.5,06/11/2024,a\n")
    with pytest.raises(sureness.InputError, match=r"'day'.*day can't be told"):
        sureness.read_table("train.csv", test="test.csv")


@pytest.fixture
def read_both():
    """Return a later file's only feature."""

    def read(first, later, **options):
        for name, cells in (("train.csv", first), ("test.csv", later)):
            pd.DataFrame({"x": list(cells), "label": ["a", "b"] * 30}).to_csv(name, index=False)
        return sureness.read_table("train.csv", test="test.csv", **options).test[0]["x"]

    return read
