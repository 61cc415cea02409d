import numpy as np
import pandas as pd
import pytest
from PIL import Image

import sureness
from sureness._io.vectors import pictures, pixels
from tests.media.samples import photos, stripes

PLAN = "measure --plan-only --target 0.8 --json"


def test_a_folder_for_each_class_is_learned(cli, tmp_path):
    found = cli(PLAN, photos(tmp_path / "photos")).json
    assert (found["data"]["classes"], found["data"]["images"]) == (
        {"flat": 20, "upright": 20},
        ["image"],
    )
    assert found["plan"]["full_score"] > 0.97


def test_a_folder_as_people_have_it(tmp_path):
    folder = photos(tmp_path / "archive/photos")
    clean = sureness.read_table(folder)
    for hidden in (
        ".DS_Store",
        "flat/._1.png",
        "flat/Thumbs.db",
        ".git/a.png",
        "__MACOSX/flat/1.png",
        "notes.txt",
    ):
        (folder / hidden).parent.mkdir(parents=True, exist_ok=True)
        (folder / hidden).write_text("not an image")
    (folder / "flat/empty.jpg").touch()
    (folder / "upright/cut.png").write_bytes((folder / "upright/1.png").read_bytes()[:80])
    (folder / "flat/again").symlink_to(folder)
    stripes(True, np.random.default_rng(0)).save(folder / "loose.png")
    table = sureness.read_table(tmp_path / "archive")
    assert (table.X["image"].tolist(), table.y.tolist()) == (
        clean.X["image"].tolist(),
        clean.y.tolist(),
    )
    unreadable, unlabelled = sorted(table.warnings)
    assert unreadable.startswith("2 images can't be read")
    assert "empty.jpg" in unreadable and "cut.png" in unreadable
    assert "the label, is missing" in unlabelled


def test_a_column_of_paths_starts_from_its_file(tmp_path):
    by_folder = sureness.read_table(photos(tmp_path / "photos"))
    names = by_folder.original_rows(range(40))
    frame = pd.DataFrame(
        {
            "file": "photos\\" + names["image"].str.replace("/", "\\"),
            "cost": 1.0,
            "label": names["class"],
        }
    )
    frame.to_csv(tmp_path / "f.csv", index=False)
    table = sureness.read_table(tmp_path / "f.csv", drop="cost")
    assert table.preprocess.fit_transform(table.X) == pytest.approx(
        by_folder.preprocess.fit_transform(by_folder.X)
    )


def test_a_photo_is_turned_as_its_exif_says(tmp_path):
    image, exif = stripes(True, np.random.default_rng(0)), Image.Exif()
    exif[0x0112] = 6
    image.save(tmp_path / "plain.png")
    image.transpose(Image.Transpose.ROTATE_90).save(tmp_path / "turned.png", exif=exif)
    plain, turned = pixels.Pixels()([str(tmp_path / name) for name in ("plain.png", "turned.png")])
    assert turned == pytest.approx(plain)


@pytest.mark.parametrize("mode", ["L", "P", "RGBA", "LA", "I;16", "CMYK"])
def test_any_mode_gives_the_same_picture(mode, tmp_path):
    grey = np.tile(np.linspace(0, 255, 32).astype(np.uint8), (32, 1))
    image = (
        Image.fromarray(grey.astype(np.uint16) * 257)
        if mode == "I;16"
        else Image.fromarray(grey).convert(mode)
    )
    image.save(tmp_path / "a.tiff")
    found = pictures.upright(str(tmp_path / "a.tiff")).convert("RGB")
    assert np.asarray(found)[..., 1] == pytest.approx(grey, abs=2)


def pixel_features(folder, **arrays):
    for name, array in arrays.items():
        Image.fromarray(array).save(folder / f"{name}.tiff")
    return pixels.Pixels()([str(folder / f"{name}.tiff") for name in arrays])


def test_a_dark_image_stays_dark_at_any_depth(tmp_path):
    dark = np.random.default_rng(0).integers(0, 60, (32, 32), dtype=np.uint8)
    eight, sixteen, floats = pixel_features(
        tmp_path, a=dark, b=dark * np.uint16(257), c=dark / np.float32(255)
    )
    assert sixteen == pytest.approx(eight, abs=1e-3)
    assert floats == pytest.approx(eight, abs=1e-3)


def test_faint_detail_in_16_bits_is_kept(tmp_path):
    faint = np.tile(np.arange(100, 132, dtype=np.uint16), (32, 1))
    across, down = pixel_features(tmp_path, a=faint, b=faint.T.copy())
    assert np.linalg.norm(across - down) > 1


@pytest.mark.parametrize("pixel", [np.float32(300), np.int32(-1_000), np.int32(100_000)])
def test_pixels_of_an_unknown_scale_are_refused_by_name(pixel, tmp_path):
    with pytest.raises(sureness.InputError, match=r"scan\.tiff.*outside 0 to"):
        pixel_features(tmp_path, scan=np.full((8, 8), pixel))


def test_avif_is_read(tmp_path):
    image = stripes(True, np.random.default_rng(0))
    image.save(tmp_path / "a.avif", quality=100, subsampling="4:4:4")
    found = np.asarray(pictures.upright(str(tmp_path / "a.avif")), dtype=int)
    assert np.abs(found - image).mean() < 2


def test_only_a_batch_is_decoded_at_a_time(tmp_path, monkeypatch):
    sizes, features = [], pixels.features
    monkeypatch.setattr(
        pixels, "features", lambda images: sizes.append(len(images)) or features(images)
    )
    table = sureness.read_table(photos(tmp_path / "photos", each=40))
    table.preprocess.fit_transform(table.X)
    assert sizes == [32, 32, 16]


def test_a_huge_image_is_refused_by_its_header(tmp_path, monkeypatch):
    Image.new("1", (10_000, 9_000)).save(photos(tmp_path / "photos", each=2) / "flat/huge.png")
    monkeypatch.setattr(pictures, "upright", None)
    with pytest.raises(sureness.InputError, match=r"huge\.png.*80,000,000 pixels"):
        sureness.read_table(tmp_path / "photos")


def test_folders_that_cannot_be_used_say_why(cli, tmp_path):
    assert "no images" in cli("measure", tmp_path).err
    photos(tmp_path / "train", each=8), photos(tmp_path / "test", each=3, seed=1)
    assert "already split" in cli("measure", tmp_path).err
    assert cli(PLAN, tmp_path / "train", "--test", tmp_path / "test").json["data"]["test_rows"] == 6
