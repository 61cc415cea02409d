import pytest

import sureness


@pytest.fixture
def labels(tmp_path):
    path = tmp_path / "labels.csv"
    path.write_text("class\n" + "yes\n" * 80 + "no\n" * 48)
    return path


def test_a_file_of_labels_alone_is_enough(cli, labels):
    answer = cli("estimate --json --cases 5 --generations 40 --coverage 80%", labels).json
    assert (answer["kind"], round(answer["entropy"], 5), answer["rows"]) == (
        "estimate",
        0.13635,
        18,
    )
    assert answer["data"]["classes"] == {"no": 48, "yes": 80}
    assert answer["coverage"]["seen"] == {"40": pytest.approx(0.7969, abs=5e-5)}
    assert answer["coverage"]["generations"] == 41


def test_the_text_calls_it_a_starting_point(cli, labels):
    text = " ".join(cli("estimate", labels).out.split())
    assert "18 of 128 rows" in text
    assert "a starting point, not a guarantee" in text


def test_a_continuous_label_is_binned_by_count_or_width(cli, diabetes, tmp_path):
    by_count = cli("estimate diabetes --json --bins 20").json
    by_width = cli("estimate diabetes --json --bin-width 5% --out", tmp_path / "saved").json
    assert by_count["rows"] == by_width["rows"] == sureness.estimate(diabetes[1], bins=20).rows
    assert len(by_count["data"]["numeric"]) == 10
    assert sureness.load(tmp_path / "saved").to_dict() == by_width
    assert (tmp_path / "saved" / "binnings.csv").exists()


def test_a_binning_of_classes_is_not_silently_ignored(cli):
    assert "binning was not used" in cli("estimate iris --bins 5").err


def test_measure_prints_the_estimate_beside_its_finding(cli):
    text = cli("measure iris --model tree --splits 1 --runs 1 --step 20 --assurance none").out
    assert f"suggests {sureness.estimate([0, 1, 2] * 35).rows} rows" in text


@pytest.mark.parametrize(
    "flags", ["--bins 0", "--bin-width 2", "--bin-width wide", "--cases 999", "--coverage 95"]
)
def test_a_bad_flag_exits_with_one_message(cli, flags):
    done = cli(f"estimate diabetes {flags}")
    assert done.code == 2
    assert done.err.count("Error: ") == 1
    assert flags.split()[0][2:5] in done.err
