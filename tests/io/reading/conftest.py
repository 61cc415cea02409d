import numpy as np
import pandas as pd
import pytest

from sureness._io.reading import read_table


@pytest.fixture
def read(tmp_path):
    """Write text, bytes or a frame to a file, and read it. So too for `test`."""

    def write(name, content):
        if isinstance(content, pd.DataFrame):
            content = content.to_csv(index=False)
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    def run(content, test=None, **options):
        test = None if test is None else write("test.csv", test)
        return read_table(write("data.csv", content), test=test, **options)

    return run


@pytest.fixture
def people():
    """A clean table of 40 rows. In its CSV file, `people.loc[i]` is row i + 2."""
    rng = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "age": rng.integers(18, 80, 40),
            "income": rng.uniform(-9000, 90000, 40).round(2),
            "height": rng.uniform(1.5, 2, 40).round(2),
            "home town": rng.choice(["Zürich", "New York", "Leeds"], 40),
            "outcome": rng.choice(["stayed", "left"], 40),
        }
    )


@pytest.fixture
def assert_holds():
    """Check that a table has exactly the values of a frame whose last column is the label."""

    def check(table, frame, *, names=True, warnings=0):
        assert table.X.shape == (len(frame), frame.shape[1] - 1)
        if names:
            assert [*table.X.columns, table.y.name] == list(frame.columns)
        for place in range(table.X.shape[1]):
            ours, truth = table.X.iloc[:, place], frame.iloc[:, place]
            if truth.dtype.kind in "if":
                assert ours.dtype == float
                np.testing.assert_allclose(ours, truth, rtol=1e-14)
            else:
                assert ours.dtype == "category"
                assert ours.astype(object).fillna("").tolist() == truth.fillna("").tolist()
        assert table.y.tolist() == frame.iloc[:, -1].tolist()
        assert warnings is None or len(table.warnings) == warnings, table.warnings

    return check
