"""The comparison itself: were it lax, every other test here would pass for nothing."""

import pytest

from tests.released.comparing import AT_LEAST, AT_MOST, differences
from tests.released.plain import plain

LONG = [row / 7 for row in range(50)]


@pytest.mark.parametrize(
    ("now", "then", "keys"),
    [
        ({"a": 1, "new": 2}, {"a": 1}, []),
        ({"runs": [{"a": 1, "new": 2}]}, {"runs": [{"a": 1}]}, []),
        ({"a": 1.0000001, "seconds": 1.0}, {"a": 1.0, "seconds": 2.0}, []),
        ({AT_LEAST: ["a", "b"], AT_MOST: []}, {AT_LEAST: ["b"], AT_MOST: ["c"]}, []),
        ({}, {"a": None}, ["/a"]),
        ({"a": 1.00001}, {"a": 1.0}, ["/a"]),
        ({"a": 1.0}, {"a": 1}, ["/a"]),
        ({"a": [1, 2]}, {"a": [1]}, ["/a"]),
        ({"runs": [{"a": 1}, {"a": 3}]}, {"runs": [{"a": 1}, {"a": 2}]}, ["/runs/a/1"]),
        ({"a": list(range(50))[::-1]}, {"a": list(range(50))}, ["/a"]),
        ({"a": LONG[::-1]}, {"a": LONG}, ["/a/by place"]),
        ({AT_LEAST: [], AT_MOST: ["c"]}, {AT_LEAST: ["b"], AT_MOST: []}, ["/b", "/c"]),
    ],
)
def test_only_additions_and_rounding_pass(now, then, keys):
    assert [key for key, _ in differences(plain(now), plain(then), "")] == keys
