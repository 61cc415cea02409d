"""Each parser of an option's text reads what is well formed, and refuses the rest by name."""

import math
import random

import numpy as np
import pytest

from sureness import InputError
from sureness._cli.values import parse_size, parse_sizes, with_recalls
from sureness._core.problem import Problem
from sureness._engine.budget import Budget
from sureness._engine.named_models import parse_param
from sureness.criteria.targets import resolve_target

pytestmark = pytest.mark.filterwarnings("error")

NUMBERS = ["0", "1", "5", "95", "0.95", ".5", "1e-3", "1e999", "9" * 400, "²", "٣", "nan", "inf"]
MARKS = [*" ,.%=-+e()[]{}'\"\\\n\0\x1b", "(" * 300]
CLASSES = np.array(["a", "b (c)", ">50K"])
PROBLEM = Problem.of(np.eye(9), CLASSES.repeat(3))


def texts(*words):
    rng = random.Random(0)
    for _ in range(1500):
        pools = rng.choices([NUMBERS, MARKS, words], k=rng.randint(1, 5))
        yield "".join(map(rng.choice, pools))


def accepted(parse, *words):
    """Return what `parse` made of random texts. It may fail only with an `InputError`."""
    values, refused = [], 0
    for text in texts(*words):
        try:
            values.append(parse(text))
        except InputError:
            refused += 1
    assert values and refused
    return values


def target(text):
    return resolve_target(text, PROBLEM)


def test_any_text_as_sizes():
    for sizes in accepted(lambda text: parse_sizes("--at", [text]), ",", "%"):
        assert sizes and all(size >= 0 for size in sizes)


def test_a_size_is_a_count_or_a_share_as_written():
    for number in random.Random(0).sample(range(1, 1000), 50):
        count = parse_size("--step", f" {number} ")
        assert (count, type(count)) == (number, int)
        assert parse_size("--step", f"{number / 10}%") == number / 1000
        assert parse_size("--step", str(number / 1000)) == number / 1000


def test_any_text_as_a_parameter():
    words = ("None", "true", "a", "1if 1else", "\\d", "print(1)", "**")
    for key, _ in accepted(lambda text: parse_param(f"C{text}"), "=", "=", *words):
        assert key.startswith("C") and "=" not in key


@pytest.mark.parametrize("value", [-3, 1e-05, None, True, "a=b", "5", (10, 5), {0: 1.5}, -math.inf])
def test_a_parameter_is_the_value_that_python_prints(value):
    key, parsed = parse_param(f" C = {value!r}")
    assert (key, parsed, type(parsed)) == ("C", value, type(value))


def test_any_text_as_a_target_prints_as_one_that_means_the_same():
    words = ("auto", "full", "full-", "recall(a)>=", "recall(b (c))=", "recall(", "&", "|", "0.9")
    for criterion in accepted(target, *words):
        assert str(target(str(criterion))) == str(criterion)


def test_and_binds_tighter_than_or():
    a, b, c = map(target, ("0.9", "full-0.01", "recall(>50K)>=80%"))
    assert str(target("0.9 | full-0.01 & recall(>50K)>=0.8")) == str(a | (b & c))
    assert str(target(with_recalls("0.9 | full-0.01", [">50K=0.8"]))) == str((a | b) & c)


def test_any_text_as_a_recall_adds_just_that():
    for criterion in accepted(lambda text: target(with_recalls("0.9", [text])), "a=", "b (c)="):
        first, recall = criterion.parts()
        assert str(first) == "0.9" and str(recall).startswith("recall(")


def test_any_text_as_a_budget():
    for budget in accepted(Budget.of, "s", "min", "H", "fits", "MB", "kb", ","):
        given = [limit for limit in vars(budget).values() if limit is not None]
        assert given and all(0 < limit < math.inf for limit in given)


def test_a_budget_s_limits_come_in_any_order():
    parts = ["1.5 min", "20fits", "2.5MB"]
    for seed in range(6):
        text = ", ".join(random.Random(seed).sample(parts, 3))
        assert Budget.of(text) == Budget(seconds=90, fits=20, model_bytes=2_500_000)


@pytest.mark.parametrize(
    "parse",
    [
        lambda: parse_sizes("--at", ["1,500"]),
        lambda: parse_sizes("--at", ["50,2,000"]),
        lambda: Budget.of("1,500fits"),
        lambda: Budget.of("1,5 min"),
        lambda: with_recalls("0.9", ["a=0.9|0.1"]),
    ],
)
def test_text_with_two_readings_is_refused(parse):
    with pytest.raises(InputError):
        parse()
