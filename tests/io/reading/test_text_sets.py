"""Data sets of texts, in the forms that they are published in."""

import csv
import io
import json
import random

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from PIL import Image

from sureness import InputError
from sureness._io.reading.formats import open_source, read_sheet
from sureness._io.reading.hints import Hints
from sureness._io.reading.remarks import Remarks

WORDS = ["the", "film", "was", "not", "good", "at", "all", "though", "long", "and", "slow", "2"]
RNG = random.Random(0)
TEXTS = [" ".join(RNG.choices(WORDS, k=RNG.randint(4, 14))) for _ in range(60)]
LABELS = ["spam", "ham"] * 30


@pytest.fixture
def cells(tmp_path):
    """Return each column's cells as the file has them, before their meaning is guessed."""

    def run(content, **hints):
        (tmp_path / "data").write_bytes(content.encode())
        sheet = read_sheet(open_source(str(tmp_path / "data")), Hints(**hints), Remarks())
        return {column.name: column.cells.to_pylist() for column in sheet.columns}

    return run


def lines(*columns, separator="\t"):
    return "".join(separator.join(row) + "\n" for row in zip(*columns, strict=True))


def respelled(spellings):
    return [spellings.get(row, "{}").format(text) for row, text in enumerate(TEXTS)]


STRAY_QUOTES = [
    {3: '"{}'},
    {3: '"{}', 9: '{}"'},
    {3: '"{}', 4: '"{}'},
    {0: '"Well" {}', 59: '{} on a 5" disc'},
    {5: '"{}"', 50: '" {} " , he said'},
]


@pytest.mark.parametrize("spellings", STRAY_QUOTES)
def test_each_line_between_tabs_is_a_row_whatever_its_quotes(spellings, cells):
    texts = respelled(spellings)
    assert cells("text\tlabel\n" + lines(texts, LABELS)) == {"text": texts, "label": LABELS}
    assert list(cells(lines(LABELS, texts)).values()) == [LABELS, texts]


@pytest.mark.parametrize("separator", ",;\t")
@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
def test_a_quoted_cell_may_have_several_lines(separator, quoting, cells, read):
    texts = respelled({2: "Dear Ann,\n{},\nyours; Bo", 7: '"{}", he\n\nsaid', 9: "a\t{}"})
    frame = pd.DataFrame({"text": texts, "label": LABELS})
    content = frame.to_csv(index=False, sep=separator, quoting=quoting, lineterminator="\n")
    assert cells(content) == {"text": texts, "label": LABELS}
    assert not read(content).warnings


def test_a_quote_left_open_is_named_though_a_later_one_pairs_with_it(read):
    texts = respelled({1: '"two\nlines"', 5: '"{}', 9: '"{}'})
    with pytest.raises(InputError, match="quote in row 7 "):
        read("text,label\n" + lines(texts, LABELS, separator=","))


@pytest.mark.parametrize(
    "texts",
    [
        TEXTS,
        respelled(dict.fromkeys(range(0, 60, 2), "Well, {}; or so")),
        respelled({0: "It cost 10,000 {}", 4: '"{}', 6: '"So" {}'}),
        [f"This is sentence {n} of them." for n in range(30)],
        [f"今天天气非常好{n}朋友来了" for n in range(30)],
    ],
    ids=range(5),
)
def test_one_text_a_line(texts, cells):
    assert cells(lines(texts)) == {"column1": texts}
    assert cells("Review text\n" + lines(texts)) == {"Review text": texts}


def test_lines_that_look_like_a_table_can_be_kept_whole(cells):
    texts = [f"Thanks, number {n}" for n in range(9)]
    assert cells(lines(texts), separator="none") == {"column1": texts}


@pytest.mark.parametrize("labelled", [58, 10])
@pytest.mark.parametrize("labels", [LABELS, ["0", "1"] * 30])
def test_last_texts_without_a_label_or_a_comma_are_rows(labelled, labels, cells):
    head = lines(TEXTS[:labelled], labels[:labelled], separator=",")
    found = cells("text,label\n" + head + lines(TEXTS[labelled:]))
    assert found == {"text": TEXTS, "label": labels[:labelled] + [""] * (60 - labelled)}


@pytest.mark.parametrize("between", [" ", "\t", " , "])
def test_fasttext_lines(between, cells):
    content = lines([f"__label__{label}" for label in LABELS], TEXTS, separator=between)
    assert cells("so, new\n" + content) == {"text": ["so, new", *TEXTS], "label": ["", *LABELS]}


def records(labels):
    return [{"text": text, "label": label} for text, label in zip(TEXTS, labels, strict=True)]


def json_lines(rows):
    return lines(list(map(json.dumps, rows)))


def parquet(columns, **features):
    notes = {"huggingface": json.dumps({"info": {"features": features}})}
    pq.write_table(pa.table(columns, metadata=notes), file := io.BytesIO())
    return file.getvalue()


def choices(tags):
    return {"choices": tags}


TAGGED = {
    "lists": lambda tags: json.dumps(records(tags)),
    "choices": lambda tags: json_lines(records(map(choices, tags))),
    "choices beside words": lambda tags: json.dumps(
        records(each[0] if each == ["ham"] else choices(each) for each in tags)
    ),
    "choices in CSV": lambda tags: pd.DataFrame(records(json.dumps(choices(t)) for t in tags)),
    "Parquet": lambda tags: parquet({"text": TEXTS, "label": tags}),
    "fastText": lambda tags: lines([f"__label__{' __label__'.join(t)}" for t in tags], TEXTS),
}


@pytest.mark.parametrize("name", TAGGED)
def test_a_list_of_one_tag_is_a_class_and_one_of_several_is_refused(name, read):
    tags = [[label] for label in LABELS]
    assert read(TAGGED[name](tags)).y.tolist() == LABELS
    with pytest.raises(InputError, match="multi-label"):
        read(TAGGED[name]([*tags[:-1], ["spam", "urgent"]]))


def test_lists_of_numbered_tags(read):
    tags = [[n % 3] for n in range(60)]
    assert read(json.dumps(records(tags))).y.tolist() == [0, 1, 2] * 20
    with pytest.raises(InputError, match="multi-label"):
        read(json.dumps(records([*tags[:-1], [0, 2]])))


@pytest.mark.parametrize("rows", [[0], [49], range(49, 60), range(12, 60)])
def test_a_rare_or_late_key_does_not_become_the_label(rows, read):
    data = [{"x": n % 7, "mood": label} for n, label in enumerate(LABELS)]
    for row in rows:
        data[row]["checked"] = row % 2
    table = read(json_lines(data))
    assert (table.y.name, table.y.tolist()) == ("mood", LABELS)
    assert table.X.checked.count() == len(rows)


def test_a_key_may_have_numbers_and_words(read):
    data = [{"x": "n/a" if n == 5 else n / 2, "y": label} for n, label in enumerate(LABELS)]
    np.testing.assert_array_equal(read(json_lines(data)).X.x[4:7], [2, np.nan, 3])


def test_so_may_a_nested_key_and_a_text_may_end_in_half_an_emoji(cells):
    content = '{"a": {"n": 1, "text": "so \\ud83d"}}\n{"a": {"n": "two"}}\n{}'
    assert cells(content) == {"a.n": ["1", "two", ""], "a.text": ["so ?", "", ""]}


def test_huge_integers_stay_apart(read):
    labels = [2**63 + 1, 2**63 + 2, 7] * 20
    stored = parquet({"text": TEXTS, "label": pa.array(labels, pa.uint64())})
    for content in (json_lines(records(labels)), stored):
        assert read(content).y.tolist() == list(map(str, labels))


def test_hugging_face_class_names_and_rows_without_a_label(read):
    columns = {"mood": [1, 0, -1] * 20, "text": TEXTS, "idx": np.arange(60) % 7}
    table = read(parquet(columns, mood={"_type": "ClassLabel", "names": ["neg", "pos"]}))
    assert (table.y.name, table.y.tolist()) == ("mood", ["pos", "neg"] * 20)


def test_hugging_face_images(read, tmp_path, monkeypatch):
    monkeypatch.setenv("SURENESS_CACHE", str(tmp_path / "cache"))
    pixels, images = np.random.default_rng(0).integers(0, 256, (8, 6, 6, 3), np.uint8), []
    for each in pixels:
        Image.fromarray(each).save(file := io.BytesIO(), "PNG")
        images.append({"bytes": file.getvalue(), "path": "same.png"})
    table = read(parquet({"image": images, "label": [0, 1] * 4}, image={"_type": "Image"}))
    assert list(table.X) == ["image"]
    for path, each in zip(table.X.image, pixels, strict=True):
        with Image.open(path) as image:
            np.testing.assert_array_equal(image, each)


def test_a_tensor_column_is_a_vector(read):
    values = np.random.default_rng(0).normal(size=(60, 2, 3))
    tensors = pa.FixedShapeTensorArray.from_numpy_ndarray(values)
    np.testing.assert_array_equal(
        read(parquet({"t": tensors, "y": LABELS})).X, values.reshape(60, 6)
    )


def test_json_of_one_object_gives_its_records_or_says_why_not(read, people, assert_holds):
    assert_holds(read(people.to_json(orient="table", index=False)), people)
    rows = people.to_json(orient="records")
    assert_holds(read(f'{{"result": {{"records": {rows}, "links": [{{"to": 2}}]}}}}'), people)
    with pytest.raises(InputError, match=r"several arrays of records \('train', 'test'\)"):
        read(f'{{"train": {rows}, "test": {rows}}}')
    for orient in ("columns", "split", "index", "values"):
        with pytest.raises(InputError, match="no record for each row"):
            read(people.to_json(orient=orient))
