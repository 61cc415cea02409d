"""A folder has one writer, from before the data is read."""

import subprocess

import pytest

import sureness
from tests.contract import processes
from tests.contract.verbs import BY_NAME, VERBS

REFUSAL = "Another study is writing to"


def test_a_second_writer_is_refused_while_the_first_still_reads(cli, plants_csv, usual, tmp_path):
    folder = tmp_path / "out"
    arguments = BY_NAME["measure"].arguments("-", "--out", folder)
    first = processes.start("-m", "sureness", *arguments, stdin=subprocess.PIPE)
    try:
        # More than a pipe holds, so that this returns only once the command is reading.
        first.stdin.write(plants_csv.read_text() + "\n" * 100_000)
        first.stdin.flush()
        for verb in VERBS:
            second = cli("", *verb.arguments(plants_csv, "--out", folder))
            assert (second.code, REFUSAL in second.err) == (2, True), verb.name
            with pytest.raises(sureness.InputError, match=REFUSAL):
                usual(verb).save(folder)
    finally:
        code, _, err = processes.finish(first)
    assert code == 0, err
    assert sureness.load(folder).kind == "measure"
