import json
import random
import runpy

import numpy as np
import pandas as pd
import pytest
import sympy

from studies.gp_problems import truth_table
from sureness import InputError
from sureness.gp import Formula, stored
from sureness.gp import primitives as op
from sureness.gp.features import Feature
from tests.gp import plain

X = np.random.default_rng(0).uniform(0.3, 2, (6, 3)) * [1, -1, 1]
FEATURES = tuple(Feature(name) for name in "abc")
PROGRAMS = plain.programs_of(plain.random_population(300, plain.grammar()))
LOGIC = plain.programs_of(
    plain.random_population(40, plain.grammar(op.FUNCTION_SETS["logic"], ["variable"]))
)
BITS = tuple(Feature(name, boolean=True) for name in "abc")
CLASSIFIER = Formula(
    plain.parsed("x0 x1 x2 mul add 2 sub"),
    (Feature("age", fill=40.0), Feature("town", "Leeds"), Feature("town", "(other)")),
    0.0,
    ("low", "mid", "high"),
    (0.0, 30.0),
)


def text_of(*nodes):
    fields = {"format": 1, "kind": "formula", "features": [{"column": "x"}], "fallback": 0}
    return json.dumps(fields | {"nodes": nodes})


def read_by_python(formulas, rows, folder):
    """Return each formula's values when its printed text is run as a Python module."""
    lines = "".join(f"    lambda a, b, c: {formula},\n" for formula in formulas)
    module = folder / "printed.py"
    module.write_text(
        "from math import cos, exp, log, pi, sin, sqrt\n"
        "def pdiv(x, y): return x / y if y else 1\n"
        f"printed = [\n{lines}]\n"
    )
    return [[f(*row) for row in rows.tolist()] for f in runpy.run_path(str(module))["printed"]]


def defined(programs):
    formulas = [Formula(program, FEATURES, 0.0) for program in programs]
    return [formula for formula in formulas if (abs(formula.evaluate(X)) < 1e6).all()]


def test_the_printed_text_means_what_the_formula_computes(tmp_path):
    formulas = defined(PROGRAMS)
    assert len(formulas) > 200
    for formula, values in zip(formulas, read_by_python(formulas, X, tmp_path), strict=True):
        np.testing.assert_allclose(values, formula.evaluate(X), 1e-7, 1e-9, err_msg=str(formula))


def test_printed_logic_means_what_the_formula_computes(tmp_path):
    formulas, rows = [Formula(program, BITS, 0.0) for program in LOGIC], truth_table(3)
    for formula, values in zip(formulas, read_by_python(formulas, rows, tmp_path), strict=True):
        np.testing.assert_array_equal(values, formula.evaluate(rows))


def test_sympy_computes_the_same():
    formulas = [formula for formula in defined(PROGRAMS[:100]) if "pdiv" not in str(formula)]
    row = dict(zip(sympy.symbols("a b c"), map(sympy.Float, X[0]), strict=True))
    for formula in formulas:
        value = float(formula.to_sympy().xreplace(row))
        assert value == pytest.approx(formula.evaluate(X)[0], abs=1e-9), formula


def test_logic_becomes_a_boolean_expression():
    rows = truth_table(3)
    for formula in (Formula(program, BITS, 0.0) for program in LOGIC[:15]):
        expression = formula.to_sympy()
        values = [expression.subs(dict(zip("abc", row == 1, strict=True))) for row in rows]
        assert list(map(bool, values)) == list(formula.evaluate(rows) == 1)


def test_names_stay_text():
    names = "__import__('os')", "a\x1b[2Jb", "pi"
    formula = Formula(plain.parsed("x0 x1 add x2 add"), tuple(map(Feature, names)), 0.0)
    assert str(formula) == "`__import__('os')` + `a\\x1b[2Jb` + pi"
    assert {symbol.name for symbol in formula.to_sympy().free_symbols} == set(names)


def test_every_program_survives_json_exactly():
    for program in PROGRAMS:
        loaded = Formula.from_json(Formula(program, FEATURES, 0.5).to_json())
        assert loaded._program.tolist() == program.tolist()


def test_a_saved_classifier_reads_a_raw_table(tmp_path):
    CLASSIFIER.save(tmp_path / "formula.json")
    loaded = Formula.load(tmp_path / "formula.json")
    table = pd.DataFrame({"town": ["Leeds", "York", None], "id": 0, "age": [2, 32, None]})
    with pytest.warns(UserWarning, match="York"):
        assert loaded.predict(table).tolist() == ["low", "mid", "high"]
    assert loaded.rules() == ("low where f <= 0", "mid where 0 < f <= 30", "high where f > 30")


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (pd.DataFrame({"age": [1]}), "exactly one column for each of 'town'"),
        (pd.DataFrame({"age": ["old"], "town": "a"}), "'age' must hold numbers"),
        (pd.DataFrame({"age": [1, np.inf], "town": "a"}), "infinite in row 1"),
        (np.zeros((2, 5)), "the 2 columns"),
    ],
)
def test_a_table_that_does_not_fit_is_named(table, message):
    with pytest.raises(InputError, match=message):
        CLASSIFIER.predict(table)


def test_no_rows_give_no_predictions():
    assert CLASSIFIER.predict(pd.DataFrame({"age": [], "town": []})).shape == (0,)


LEAF, SINE, ADD = {"op": "variable", "feature": 0}, {"op": "sin"}, {"op": "add"}


def balanced_sum(leaves):
    if leaves == 1:
        return [LEAF]
    return [*balanced_sum(leaves // 2), *balanced_sum(leaves - leaves // 2), ADD]


def test_formulas_at_the_limits_load_and_run():
    deepest = Formula.from_json(text_of(*[LEAF] * 125, *[{"op": "if"}] * 62))
    largest = Formula.from_json(text_of(*balanced_sum(1002), {"op": "abs"}))
    assert (deepest.depth, largest.size) == (stored.MAX_LEVELS, stored.MAX_NODES) == (62, 2004)
    assert (deepest.predict([[3]]), largest.predict([[-1]])) == (3, 1002)
    assert str(largest).count("x") == 1002
    assert largest.to_sympy().subs("x", 2) == 2004


DAMAGED = [
    (text_of(LEAF, *[SINE] * 63), "deeper than the limit of 62"),
    (text_of(*balanced_sum(1003)), "the limit is 2,004"),
    (text_of(LEAF) + " " * stored.MAX_BYTES, "limit of 10,000,000 bytes"),
    ('{"format": 1, "kind": "formula", "x": ' + "[" * 100_000, "not a usable formula"),
    (text_of(LEAF).replace('"format": 1', '"format": 3, "new": 0'), "format 3"),
    (text_of(LEAF).replace('"formula"', '"evolve"'), "kind"),
    (text_of(), "0 expressions"),
    (text_of(LEAF, LEAF), "2 expressions"),
    (text_of(LEAF, ADD), "lacks an argument"),
    (text_of({"op": "system"}), "unknown op 'system'"),
    (text_of(LEAF | {"feature": 1}), "reads feature 1"),
    (text_of(LEAF | {"feature": -1}), "reads feature -1"),
    (text_of({"op": "constant"}), "takes number"),
    (text_of({"op": "constant", "number": float("nan")}), "malformed"),
    (CLASSIFIER.to_json().replace("[0.0,30.0]", "[30.0,0.0]"), "don't ascend"),
    (CLASSIFIER.to_json().replace("[0.0,30.0]", "[0.0]"), "one cut between"),
    (CLASSIFIER.to_json().replace('"low"', "true"), "mix text and numbers"),
    ("", "truncated"),
]


@pytest.mark.parametrize(("text", "message"), DAMAGED, ids=[message for _, message in DAMAGED])
def test_a_damaged_or_oversized_file_is_refused_by_name(text, message, tmp_path):
    (tmp_path / "formula.json").write_text(text)
    with pytest.raises(InputError, match=message):
        Formula.load(tmp_path / "formula.json")


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(InputError, match=r"nowhere\.json"):
        Formula.load(tmp_path / "nowhere.json")


def damage_a_value(record, rng):
    """Replace, drop or repeat one value anywhere in parsed JSON."""
    odd = [None, True, -1, 0, 2, 2**31, 2**64, 10**400, 1e308, -0.5, "", "\0", [], {}, *op.CODES]
    parent = record
    while True:
        key = rng.choice(list(parent) if isinstance(parent, dict) else range(len(parent)))
        if not (isinstance(parent[key], dict | list) and parent[key] and rng.random() < 0.85):
            break
        parent = parent[key]
    if rng.random() < 0.7:
        parent[key] = rng.choice(odd[:14] if rng.random() < 0.6 else odd[14:])
    elif isinstance(parent, list) and rng.random() < 0.5:
        parent.insert(key, parent[key])
    else:
        del parent[key]
    return json.dumps(record).encode()


def damage_bytes(text, rng):
    start = rng.randrange(len(text))
    return text[:start] + rng.randbytes(rng.randrange(3)) + text[start + rng.choice([0, 1, 30]) :]


@pytest.mark.filterwarnings("error", "ignore:The model doesn.t know the categories")
def test_fuzzed_files_are_refused_or_safe_to_use():
    rng, loaded, refused = random.Random(0), 0, 0
    texts = [Formula(program, FEATURES, 0.0).to_json() for program in PROGRAMS[:20]]
    for _ in range(2000):
        text = rng.choice(texts) if rng.random() < 0.6 else CLASSIFIER.to_json()
        bytewise = rng.random() < 0.3
        text = (
            damage_bytes(text.encode(), rng) if bytewise else damage_a_value(json.loads(text), rng)
        )
        try:
            formula = Formula.from_json(text)
        except InputError:
            refused += 1
            continue
        loaded += 1
        program = formula._program
        assert program[["length", "height"]].tolist() == plain.shape(program)
        assert repr(formula).isprintable()
        assert Formula.from_json(formula.to_json()).to_json() == formula.to_json()
        table = pd.DataFrame(1.0, index=range(2), columns=list(formula.columns))
        predicted = formula.predict(table).tolist()
        assert (
            set(predicted) <= set(formula.classes)
            if formula.classes
            else np.isfinite(predicted).all()
        )
    assert min(loaded, refused) > 200
