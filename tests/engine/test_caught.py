import warnings

from sureness._engine.caught import caught_warnings


def test_a_warning_shown_as_plain_text_is_caught():
    with caught_warnings() as caught:
        warnings.showwarning("too few rows", UserWarning, "model.py", 1)
    assert caught == {"UserWarning": "UserWarning: too few rows"}
