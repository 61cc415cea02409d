"""Stale, rival and misplaced answers, and rows that change under them."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from tests.suggest.test_answers import BATCH, COMMAND, LABELS, read, save


def tickets():
    values = np.random.default_rng(0).normal(size=(60, 2)).round(3)
    frame = pd.DataFrame(values, columns=["a", "b"]).assign(status=["open", "closed"] * 30)
    return frame.assign(ticket=[f"T{n:05}" for n in range(60)])


def labels(key="row"):
    return dict(read(LABELS)[[key, "label"]].to_numpy())


def said(outcome):
    return " ".join(outcome.err.split())


def with_label(frame, line, label):
    return frame.assign(label=frame["label"].mask(frame.index == line, label))


@pytest.fixture
def batch(here, cli):
    save(tickets()), cli(COMMAND)
    return read(BATCH).assign(label=["low", "high"] * 6)


def test_a_stale_list_undoes_no_correction_and_a_fresh_one_may(batch, cli):
    save(batch, BATCH), cli(COMMAND)
    stale = read(LABELS)
    save(with_label(stale, 0, "high"), LABELS), cli(COMMAND)
    for _ in range(2):
        save(with_label(stale, 1, "low"), LABELS)
        assert "stays 'high'" in said(cli(COMMAND))
        assert list(read(LABELS)["label"][:2]) == ["high", "low"]
    save(with_label(read(LABELS), 0, "low"), LABELS), cli(COMMAND)
    assert list(read(LABELS)["label"][:2]) == ["low", "low"]


@pytest.mark.parametrize("order", [("anna", "ben"), ("ben", "anna")])
def test_only_a_skip_in_the_list_replaces_a_label(order, batch, cli):
    save(batch, "anna.csv"), save(batch.assign(label="skip"), "ben.csv")
    for name in order:
        cli(f"{COMMAND} --answers {name}.csv")
    assert list(read(LABELS)["label"]) == list(batch["label"])
    save(with_label(read(LABELS), 0, "skip"), LABELS)
    assert cli(f"{COMMAND} --answers anna.csv").json["labelled"] == 11


def test_a_skip_in_a_batch_leaves_the_data_s_label(batch, cli):
    save(with_label(batch, 0, "skip"), BATCH)
    save(with_label(tickets().assign(label=""), int(batch["row"][0]) - 2, "low"))
    assert cli(COMMAND).json["labelled"] == 12


@pytest.mark.parametrize("one_round", [True, False])
def test_rival_answers_are_both_kept_and_named(one_round, batch, cli):
    for name, frame in (("anna", batch), ("ben", with_label(batch, 0, "high"))):
        Path(name).mkdir()
        save(frame, f"{name}/batch.csv")
    first = "--answers anna/batch.csv"
    if not one_round:
        cli(f"{COMMAND} {first}")
    outcome = cli(f"{COMMAND} {first * one_round} --answers ben/batch.csv")
    assert "counts as 'low', against 'high' (ben/batch.csv)" in said(outcome)
    assert list(read(LABELS).loc[0, ["label", "other answers"]]) == ["low", "high (ben/batch.csv)"]
    save(with_label(read(LABELS), 0, "high"), LABELS), cli(f"{COMMAND} {first}")
    assert read(LABELS)["label"][0] == "high" and "other answers" not in read(LABELS)


def test_answers_that_are_not_read_are_refused_or_named(batch, cli):
    before = save(batch.assign(Anna=batch["label"], label=""), BATCH)
    outcome = cli(COMMAND)
    assert outcome.code == 2 and "'Anna'" in said(outcome) and read(BATCH).equals(before)
    save(with_label(before, 0, "low"), BATCH), save(batch, "labelling/anna.csv")
    warnings = said(cli(COMMAND))
    assert "not from 'Anna'" in warnings and "Not read: 'anna.csv' in" in warnings
    assert "Not read" not in said(cli(f"{COMMAND} --answers labelling/anna.csv"))
    save(with_label(read(LABELS), 0, ""), LABELS)
    assert "write another label there, or skip" in said(cli(COMMAND))
    assert list(read(LABELS)["label"]) == list(batch["label"])


@pytest.mark.parametrize("flags", ["", "--drop status"])
def test_answers_follow_their_ids(flags, batch, cli):
    save(batch[:6], BATCH), save(batch, "all.csv"), cli(COMMAND)
    data = tickets()
    changed = data["ticket"].isin(batch["ticket"][3:9])
    data.loc[changed, "status"] = data["status"].map({"open": "closed", "closed": "open"})
    save(data[::-1])
    for _ in range(2):
        outcome = cli(f"{COMMAND} {flags} --answers all.csv")
        assert outcome.code == 0, outcome.err
        assert labels("ticket") == dict(batch[["ticket", "label"]].to_numpy())


@pytest.mark.parametrize("line", [0, 11])
def test_no_answer_follows_an_id_that_was_dealt_anew(line, batch, cli):
    save(batch, BATCH), cli(COMMAND)
    before, data = labels(), tickets()
    save(data.drop(int(batch["row"][line]) - 2).assign(ticket=data["ticket"][:-1].to_numpy()))
    assert "no longer has" in said(cli(COMMAND)) and labels() == before


def test_answers_follow_an_id_that_is_a_number(here, cli):
    data = tickets().drop(columns="ticket").assign(ticket_id=np.arange(60) * 7 + 1000)
    save(data), cli(COMMAND)
    batch = save(read(BATCH).assign(label=["low", "high"] * 6), BATCH)
    save(data.assign(a=data["a"] + 1)[::-1])
    assert cli(COMMAND).code == 0
    assert labels("ticket_id") == dict(batch[["ticket_id", "label"]].to_numpy())
