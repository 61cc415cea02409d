"""Ctrl-C leaves what is known so far."""

import copy
import gc
import os
import signal
import threading
import time
from contextlib import contextmanager

import pytest

import sureness
from tests.contract.models import Counted
from tests.contract.pages import sentences
from tests.contract.tables import plants
from tests.contract.verbs import answer, each_verb, per_model

COUNTED = "tests.contract.models:Counted"
# Far more work than the timer lets them do, but with an end in case the signal is lost.
ENDLESS = {"evolve": {"generations": 300_000}, "sweep": {"runs": 10_000}}

each_evolving_verb = each_verb(without="estimator", where=lambda verb: verb.interrupted)


def interruption(run):
    """Return what `run` raises. Left to itself, a KeyboardInterrupt would end all the tests."""
    with pytest.raises(KeyboardInterrupt) as stop:
        run()
    return stop.value


def fits_of(run):
    Counted.reset()
    run()
    return Counted.fits


@contextmanager
def ctrl_c_soon():
    """Send SIGINT after some work, timed on the CPU's clock so that a busy machine is no matter."""
    done, due = threading.Event(), time.process_time() + 0.3

    def press():
        while not done.wait(0.01):
            if time.process_time() > due:
                os.kill(os.getpid(), signal.SIGINT)
                return

    # A process started in the background ignores the signal.
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    gc.disable()  # Python drops an interrupt that lands in a collector's callback
    timer = threading.Thread(target=press)
    timer.start()
    try:
        yield
    finally:
        done.set()
        timer.join()
        gc.enable()
        signal.signal(signal.SIGINT, handler)


def assert_marked(verb, result):
    name, value = verb.interrupted
    assert value in [getattr(own, name) for own in per_model(result)]


def assert_partial(verb, stop, folder):
    assert isinstance(stop, sureness.Interrupted)
    assert_marked(verb, stop.result)
    loaded = sureness.load(stop.result.save(folder))
    assert_marked(verb, loaded)
    assert loaded.to_dict() == stop.result.to_dict()
    assert repr(loaded) == repr(stop.result)


@each_verb(where=lambda verb: verb.interrupted)
def test_a_finished_result_is_not_marked(verb, usual):
    name, value = verb.interrupted
    assert value not in [getattr(own, name) for own in per_model(usual(verb))]


@each_verb("estimator", where=lambda verb: verb.interrupted)
def test_ctrl_c_in_any_fit_loses_nothing_that_was_known(verb, tmp_path):
    def run():
        return verb(*plants(), Counted())

    fits, known = fits_of(run), False
    for fit in sorted({1, 2, fits // 3, fits // 2, fits - 2, fits - 1, fits}):
        Counted.reset(interrupt_at=fit)
        stop = interruption(run)
        known = known or isinstance(stop, sureness.Interrupted) or fit >= fits - 2
        if known:
            assert_partial(verb, stop, tmp_path / str(fit))
    assert stop.result.summary().headline in sentences(sureness.report.render(stop.result))


@each_evolving_verb
@pytest.mark.parametrize("n_jobs", [1, 2])
def test_ctrl_c_keeps_the_best_formulas_so_far(verb, n_jobs, usual, tmp_path):
    usual(verb)  # compiles, so that the signal meets the run itself
    X, y = plants()
    with ctrl_c_soon():
        stop = interruption(lambda: verb(X, y, n_jobs=n_jobs, **ENDLESS[verb.name]))
    assert_partial(verb, stop, tmp_path / "saved")
    assert len(stop.result.to_frame()) > 0


def test_an_interrupted_formula_scores_what_the_result_says(tmp_path):
    (X, y), (X_test, y_test) = plants(), plants(30, seed=1)
    options = {"test": (X_test, y_test), "population_size": 30, "random_state": 0}
    sureness.gp.evolve(X, y, generations=3, **options)
    with ctrl_c_soon():
        stop = interruption(lambda: sureness.gp.evolve(X, y, **options | ENDLESS["evolve"]))
    formula = sureness.gp.Formula.load(stop.result.save(tmp_path) / "formula.json")
    assert stop.result.train_score == pytest.approx((formula.predict(X) == y).mean())
    assert stop.result.test_score == pytest.approx((formula.predict(X_test) == y_test).mean())


@each_verb("journal")
def test_an_interrupted_study_resumes_to_the_whole_answer(verb, tmp_path):
    def run(**options):
        return verb(*plants(), Counted(), **options)

    whole, fits = run(), fits_of(run)
    Counted.reset(interrupt_at=fits)
    interruption(lambda: run(journal=tmp_path / "journal"))
    Counted.reset()
    assert answer(run(journal=tmp_path / "journal", resume=True)) == answer(whole)
    assert 0 < Counted.fits < fits


@each_verb("journal")
def test_the_command_prints_a_partial_result_and_resumes(verb, cli, plants_csv, tmp_path):
    arguments = verb.arguments(plants_csv, "--json", "--out", tmp_path / "out", model=COUNTED)
    whole = cli("", *verb.arguments(plants_csv, "--json", model=COUNTED)).json
    Counted.reset(interrupt_at=Counted.fits)
    stopped = cli("", *arguments)
    assert stopped.code == 130
    assert '"interrupted": true' in stopped.out
    assert "--resume" in stopped.err
    if verb.name == "forecast":
        assert sureness.load(tmp_path / "out").interrupted
    else:
        with pytest.raises(sureness.InputError, match="unfinished"):
            sureness.load(tmp_path / "out")
    assert answer(cli("", *arguments, "--resume").json, "curve") == answer(whole, "curve")
    assert sureness.load(tmp_path / "out").kind == whole["kind"]


def assert_printed_and_saved(verb, outcome, folder):
    assert outcome.code == 130
    saved = sureness.load(folder)
    assert_marked(verb, saved)
    assert saved.summary().headline in " ".join(outcome.out.split())
    assert (folder / "report.html").exists()


@each_verb("estimator", without="journal", where=lambda verb: verb.interrupted)
def test_the_command_saves_an_interrupted_search(verb, cli, plants_csv, tmp_path):
    arguments = verb.arguments(plants_csv, model=COUNTED)
    Counted.reset(interrupt_at=fits_of(lambda: cli("", *arguments)) // 2)
    assert_printed_and_saved(verb, cli("", *arguments, "--out", tmp_path), tmp_path)


@each_evolving_verb
def test_the_command_saves_an_interrupted_evolution(verb, cli, plants_csv, tmp_path):
    assert cli("", *verb.arguments(plants_csv)).code == 0
    [(name, count)] = ENDLESS[verb.name].items()
    with ctrl_c_soon():
        outcome = cli("", *verb.arguments(plants_csv, f"--{name}", count, "--out", tmp_path))
    assert_printed_and_saved(verb, outcome, tmp_path)


@each_verb("estimator")
def test_the_command_exits_130_when_nothing_is_known_yet(verb, cli, plants_csv):
    Counted.reset(interrupt_at=1)
    assert cli("", *verb.arguments(plants_csv, model=COUNTED)).code == 130


def test_an_interruption_can_be_sent_back_from_a_worker():
    sent = copy.deepcopy(sureness.Interrupted(sureness.estimate(["a", "a", "b"])))  # as pickle does
    assert sent.result.data.rows == 3
