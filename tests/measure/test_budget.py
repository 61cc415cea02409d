"""A budget of fits is a total for the call."""

import numpy as np
import pytest

import sureness
from tests.contract.models import Counted
from tests.contract.verbs import answer
from tests.measure.helpers import blobs

pytestmark = pytest.mark.filterwarnings("ignore::sureness.SurenessWarning")

OPTIONS = [
    {},
    {"target": 0.85, "plan_only": True},
    {"assurance": None, "patience": 4, "curves": True},
    {"assurance": None, "schedule": "bisect", "splits": "auto"},
    {"assurance": None, "direction": "remove"},
    {"time": "file"},
    {"time": "file", "assurance": None},
]


@pytest.mark.parametrize("fits", [6, 12, 70])
@pytest.mark.parametrize("options", OPTIONS, ids=str)
@pytest.mark.parametrize("models", ["a", "ab"])
def test_a_study_keeps_to_its_fits(models, options, fits):
    Counted.reset()
    estimators = {name: Counted() for name in models}
    result = sureness.compare(
        estimators, *blobs(50), budget=f"{fits}fits", random_state=0, **options
    )
    assert Counted.fits <= fits
    assert result.summary().headline


@pytest.mark.parametrize("fits", [6, 12, 70])
@pytest.mark.parametrize("options", [{}, {"time": "file"}, {"groups": np.arange(200) % 70}])
def test_a_forecast_keeps_to_its_fits(options, fits):
    Counted.reset()
    result = sureness.forecast(
        Counted(), *blobs(200), budget=f"{fits}fits", random_state=0, **options
    )
    assert fits / 2 < result.fits == Counted.fits <= fits


def test_the_search_gets_what_the_plan_leaves_and_resumes_alike(tmp_path):
    def study(**options):
        Counted.reset()
        options |= {"target": 0.85, "budget": "260 fits", "journal": tmp_path / "journal"}
        return sureness.measure(Counted(), *blobs(200), random_state=0, **options)

    result = study()
    assert (result.plan.verdict, bool(result.runs)) == ("enough", True)
    assert result.plan.fits + result.fits == Counted.fits <= 260
    assert f"allowed {len(result.runs)} runs" in result.warnings[-1]
    assert answer(study(resume=True)) == answer(result)


def test_growing_blocks_keeps_to_its_fits(cli, monkeypatch):
    from sureness.hyperblocks import HyperblockClassifier

    fitted, fit = [], HyperblockClassifier.fit
    monkeypatch.setattr(
        HyperblockClassifier, "fit", lambda *a, **k: fitted.append(1) or fit(*a, **k)
    )
    assert cli("blocks iris --grow --max-blocks 9 --budget 12fits").code == 0
    assert 0 < len(fitted) <= 12


@pytest.mark.parametrize("verb", [sureness.measure, sureness.forecast])
@pytest.mark.parametrize("budget", [2000, "2000"])
def test_a_bare_number_beside_a_price_is_refused(verb, budget):
    with pytest.raises(sureness.InputError, match=r'money, seconds or fits.*budget="2000s"'):
        verb(Counted(), *blobs(50), budget=budget, price=0.4)
