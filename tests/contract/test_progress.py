"""Progress goes to stderr, and changes nothing."""

from tests.contract.tables import plants
from tests.contract.verbs import answer, each_verb


@each_verb("progress")
def test_progress_is_shown_on_stderr_when_asked_for(verb, usual, capsys, monkeypatch):
    # The bar wipes itself, so it is drawn only where it can be wiped.
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")
    result = verb(*plants(), progress=True)
    out, err = capsys.readouterr()
    assert out == ""
    assert err.strip()
    assert answer(result) == answer(usual(verb))


@each_verb()
def test_nothing_is_printed_outside_a_terminal(verb, capsys):
    verb(*plants())
    assert capsys.readouterr() == ("", "")
