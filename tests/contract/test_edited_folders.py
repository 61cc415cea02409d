"""Resuming a folder keeps what its owner wrote there."""

import sureness
from tests.contract.models import Counted
from tests.contract.verbs import each_verb

TABLES = {"measure": "runs", "compare": "runs", "forecast": "draws"}


@each_verb("journal")
def test_an_edited_table_stays_and_ours_is_written_beside_it(verb, cli, plants_csv, tmp_path):
    arguments = verb.arguments(plants_csv, "--out", tmp_path)
    assert cli("", *arguments).code == 0
    table, beside = (tmp_path / f"{TABLES[verb.name]}{end}.csv" for end in ("", "-2"))
    ours, before = table.read_text(), set(tmp_path.iterdir())
    table.write_text(ours + "ask Maria about this\n")
    (tmp_path / "notes.txt").write_text("mine")
    outcome = cli("", *arguments, "--resume")
    assert outcome.code == 0
    assert table.read_text() == ours + "ask Maria about this\n"
    assert (tmp_path / "notes.txt").read_text() == "mine"
    assert beside.read_text() == ours
    assert beside.name in outcome.err
    # The files that nobody edited get no twin.
    assert set(tmp_path.iterdir()) - before == {beside, tmp_path / "notes.txt"}
    assert sureness.load(tmp_path).data.rows == 60


@each_verb("journal", without="rival")
def test_files_that_only_share_our_names_stay(verb, cli, plants_csv, tmp_path):
    arguments = verb.arguments(plants_csv, model="tests.contract.models:Counted")
    assert cli("", *arguments).code == 0
    Counted.reset(interrupt_at=Counted.fits)  # the last fit, so that the journal holds work
    arguments += ["--out", tmp_path]
    assert cli("", *arguments).code == 130
    names = [f"{TABLES[verb.name]}.csv", "report.html"]
    for name in names:
        (tmp_path / name).write_text("mine")
    assert cli("", *arguments, "--resume").code == 0
    assert [(tmp_path / name).read_text() for name in names] == ["mine", "mine"]
    assert (tmp_path / f"{TABLES[verb.name]}-2.csv").exists()
    assert (tmp_path / "report-2.html").exists()
    assert sureness.load(tmp_path).data.rows == 60
