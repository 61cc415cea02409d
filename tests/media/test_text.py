import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

import sureness
from tests.media.samples import messages
from tests.time.streams import stream

PLAN = "--plan-only --target 0.9 --budget 30fits --json"


def written(frame, path):
    frame.to_csv(path, index=False)
    return path


@pytest.mark.parametrize("language", ["en", "ru", "zh"])
def test_text_in_any_language_is_learned(language, cli, tmp_path):
    frame = messages(language=language).assign(
        ticket=[f"T-{n}" for n in range(120)], age=np.arange(120) % 7
    )
    found = cli(f"measure {PLAN}", written(frame, tmp_path / "f.csv")).json
    assert (found["data"]["text"], found["data"]["numeric"], found["data"]["categorical"]) == (
        ["message"],
        ["age"],
        [],
    )
    assert found["plan"]["full_score"] > 0.97
    assert any("'ticket'" in text and "identifier" in text for text in found["warnings"])


def test_a_fast_path_stays_open_and_workers_change_nothing(cli, tmp_path):
    file = written(messages(), tmp_path / "f.csv")
    one, two = (
        cli(
            f"measure {file} --model knn --assurance none --splits 2 --runs 2 --json --jobs", n
        ).json
        for n in (1, 2)
    )
    assert one["path"] != "refit"
    assert one["runs"] == two["runs"]


def test_the_vectors_depend_on_neither_labels_nor_order_nor_the_test_file(tmp_path):
    frame = messages()
    plain = sureness.read_table(written(frame, tmp_path / "a.csv"))
    other = frame.assign(label=np.random.default_rng(0).permutation(frame["label"]))[::-1]
    mixed = sureness.read_table(
        written(other, tmp_path / "b.csv"), test=written(messages(seed=1), tmp_path / "t.csv")
    )
    first, second = (
        clone(table.preprocess).fit(plain.X).transform(mixed.test[0]) for table in (plain, mixed)
    )
    assert first == pytest.approx(second, abs=1e-5)


def test_a_missing_text_is_the_mean(tmp_path):
    frame = messages()
    frame.loc[3, "message"] = None
    table = sureness.read_table(written(frame, tmp_path / "f.csv"))
    encoded = table.preprocess.fit_transform(table.X)
    assert not encoded[3].any()
    assert encoded.mean(axis=0) == pytest.approx(0, abs=1e-5)


def test_short_words_are_text_when_the_user_says_so(tmp_path):
    file = written(
        pd.DataFrame(
            {"name": [f"{'ab'[n % 2] * 4}{n}" for n in range(40)], "label": ["a", "b"] * 20}
        ),
        tmp_path / "f.csv",
    )
    with pytest.raises(sureness.InputError, match=r"identifier.*text="):
        sureness.read_table(file)
    assert sureness.read_table(file, text="name").text == ("name",)


def test_a_text_past_the_limit_is_refused(tmp_path):
    frame = messages()
    frame.loc[5, "message"] = "so long " * 13_000
    with pytest.raises(sureness.InputError, match="100,000 characters"):
        sureness.read_table(written(frame, tmp_path / "f.csv"))


def test_no_text_reaches_the_page_and_rules_leave_it_out(cli, tmp_path):
    frame = messages().assign(size=np.arange(120) % 2 + np.arange(120) / 500)
    file = written(frame, tmp_path / "f.csv")
    cli("measure --plan-only --target 0.9 --budget 30fits", file, "--out", tmp_path / "out")
    assert frame["message"][0] not in (tmp_path / "out/report.html").read_text("utf-8")
    assert "free text" in cli("blocks --json", file).json["warnings"][0]


@pytest.fixture
def weekends(tmp_path):
    days = pd.Series(pd.date_range("2023-01-01", periods=210)).sample(frac=1, random_state=0)
    frame = pd.DataFrame(
        {
            "sold": days.dt.strftime("%d/%m/%Y"),
            "label": np.where(days.dt.day_of_week > 4, "busy", "calm"),
        }
    )
    return written(frame, tmp_path / "days.csv")


def test_dates_become_calendar_features_with_a_pointer_to_time(weekends, cli):
    assert "--time" in cli("estimate", weekends).out
    found = cli(f"measure {PLAN} --model tree", weekends).json
    assert (found["data"]["dates"], found["plan"]["full_score"]) == (["sold"], 1)
    assert any(
        "sold.weekday" in block["rule"] for block in cli("blocks --json", weekends).json["blocks"]
    )


def test_a_date_column_shows_drift_to_the_command_line(cli, tmp_path):
    X, y, days = stream(1_000, change=0.5)
    file = written(X.assign(sold=days, label=y).sample(frac=1, random_state=0), tmp_path / "f.csv")
    assert (
        "--time sold"
        in cli("measure --assurance none --splits 1 --runs 1 --step 1.0 --model lda", file).err
    )


def test_dates_of_an_open_order_are_left_out_until_it_is_given(tmp_path):
    frame = pd.DataFrame(
        {"day": ["01/02/2024", "03/02/2024"] * 10, "x": range(20), "y": [0, 1] * 10}
    )
    file = written(frame, tmp_path / "f.csv")
    assert 'dates="day-first"' in sureness.read_table(file).warnings[0]
    assert sureness.read_table(file, dates="month-first").X["day"].dt.month.tolist()[:2] == [1, 3]
