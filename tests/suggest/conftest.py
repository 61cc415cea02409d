import pytest


@pytest.fixture
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    # A page takes most of a round's time, and test_a_whole_campaign reads one.
    with monkeypatch.context() as patch:
        patch.setattr("sureness._drawing.page.render", lambda *_, **__: "")
        yield patch
