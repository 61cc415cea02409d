"""The help leads with questions and everyday flags, and lists only what a verb takes."""

import re

import pytest
from sklearn.datasets import load_iris

from sureness._cli.help import VERBS

UNLISTED = [(verb, flag) for verb, about in VERBS.items() for flag in about.unlisted.split()]


def listed_flags(text):
    return re.findall(r"^  (--[a-z0-9-]+)", text, re.MULTILINE)


def test_every_verb_stands_under_a_question(cli):
    text = cli("--help").out
    assert sorted(re.findall(r"^  ([a-z]+)  ", text, re.MULTILINE)) == sorted(VERBS)
    assert re.search(r"^How sure can I be\?\n  verify ", text, re.MULTILINE)


@pytest.mark.parametrize("verb", VERBS)
def test_a_verb_s_help_has_an_example_and_then_short_groups_of_flags(verb, cli):
    _, example, _, everyday, *groups = re.split(r"\n(?=\S.*:\n)", cli(f"{verb} --help").out)
    assert everyday.startswith("Everyday") and len(listed_flags(everyday)) <= 7
    assert all(0 < len(listed_flags(group)) <= 12 for group in groups)
    listed = [flag for group in (everyday, *groups) for flag in listed_flags(group)]
    assert len(set(listed)) == len(listed) and not set(listed) & set(VERBS[verb].unlisted.split())
    assert {flag.replace("no-", "") for flag in re.findall(r"--\S+", example)} <= set(listed)


@pytest.mark.parametrize(("verb", "flag"), UNLISTED)
def test_a_flag_is_unlisted_only_where_the_verb_objects_to_it(verb, flag, cli, tmp_path):
    frame = load_iris(as_frame=True).frame.assign(site=lambda rows: 1 + rows.index % 9)
    frame.to_csv(data := tmp_path / "data.csv", index=False)
    value = {"--test": data, "--test-label": data, "--run": "true {train} {test} {out}"}
    folder = [tmp_path] * (verb == "predict")
    done = cli(verb, *folder, data, flag, value.get(flag, "site"), "--out", tmp_path / "out")
    assert done.code == 2 or "no test set, groups or weights" in done.err
