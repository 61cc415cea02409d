import importlib.util
import logging

import numba

SOURCE = "from sureness._core.jit import kernel\n\n@kernel()\ndef double(x):\n    return 2 * x\n"


def imported(path):
    spec = importlib.util.spec_from_file_location("sureness.doubling", path)
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def test_kernels_run_where_nothing_can_be_cached(tmp_path, monkeypatch, caplog):
    (tmp_path / "doubling.py").write_text(SOURCE)
    # A file in a cache folder's place stops even root, who ignores permissions.
    (tmp_path / "__pycache__").touch()
    for variable in ("HOME", "XDG_CACHE_HOME"):
        monkeypatch.setenv(variable, str(tmp_path / "__pycache__"))
    monkeypatch.setattr(numba.config, "CACHE_DIR", "")
    monkeypatch.setattr("sureness._core.jit._CompileNotice.said", False)
    double = imported(tmp_path / "doubling.py").double
    with caplog.at_level(logging.INFO, "sureness"):
        assert double(21) == 42
    assert double.stats.cache_path is None
    assert caplog.messages[0].startswith("Compiling")
