import shutil

import pytest


@pytest.fixture
def folder(cli, tmp_path):
    assert cli("blocks iris --all --out", tmp_path / "result").code == 0
    return tmp_path / "result"


def test_a_moved_folder_gives_the_page_that_out_wrote(cli, folder, tmp_path):
    moved = shutil.move(folder, tmp_path / "elsewhere")
    page = moved / "report.html"
    first = page.read_bytes()
    page.unlink()
    done = cli("report", moved)
    assert (done.code, done.out, done.err) == (0, f"{page}\n", "")
    assert page.read_bytes() == first


def test_a_page_for_sharing_leaves_the_folder_alone(cli, folder, tmp_path):
    before = {path: path.read_bytes() for path in folder.iterdir()}
    for _ in range(2):  # an earlier report may be replaced
        done = cli("report --no-row-values", folder, "--out", tmp_path / "shared.html")
        assert done.code == 0
    assert "Share the page alone" in done.err
    assert b"petal length (cm) &lt;=" in before[folder / "report.html"]
    assert b"petal length (cm) &lt;=" not in (tmp_path / "shared.html").read_bytes()
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


def test_a_verb_can_leave_row_values_out_from_the_start(cli, tmp_path):
    assert cli("blocks iris --all --no-row-values --out", tmp_path / "result").code == 0
    assert b"Row values are left out" in (tmp_path / "result" / "report.html").read_bytes()


def test_other_files_are_never_written_over(cli, folder):
    stored = (folder / "result.json").read_bytes()
    for target, message in (
        (folder / "result.json", "not a sureness report"),
        (folder, "not a file"),
        (folder / "result.json" / "page.html", "Can't write"),
    ):
        done = cli("report", folder, "--out", target)
        assert (done.code, done.out) == (2, "")
        assert message in done.err
    assert (folder / "result.json").read_bytes() == stored


def test_what_is_no_result_gets_a_message(cli, folder, tmp_path):
    page = (folder / "report.html").read_bytes()
    (folder / "result.json").write_text("{}")
    for path, message in (
        (tmp_path / "nowhere", "There is no folder"),
        (tmp_path, "not a finished result folder"),
        (folder, "is damaged"),
    ):
        done = cli("report", path)
        assert done.code == 2
        assert message in done.err
    assert (folder / "report.html").read_bytes() == page
