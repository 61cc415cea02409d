import pytest

from sureness._core.text import spreadsheet_text


@pytest.mark.parametrize(
    "cell", ["-1,4244", "-1.234,5", "-1 234,5", "-1'234.5", "-12,5 %", "-$5.20", "+3,1E-05", "-,5"]
)
def test_a_signed_number_stays_a_number_in_a_spreadsheet_however_it_is_written(cell):
    assert spreadsheet_text(cell) == cell


@pytest.mark.parametrize("cell", ["-1+1", "-1,A1", "-$A$1", "+49 170 1234567", "-1-2", "=1,5", "-"])
def test_what_only_starts_like_a_number_stays_text_in_a_spreadsheet(cell):
    assert spreadsheet_text(cell) == f"'{cell}"
