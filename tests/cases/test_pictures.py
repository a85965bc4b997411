"""What is a copy of a picture, and what is not."""

import numpy as np
import pytest
from corpora import copies_in, guarding, words
from pictures import found_by_overlap, picture, saved, three_pictures
from PIL import Image, ImageDraw, ImageEnhance, ImageOps

from holdout_guard.cases.media import sketches

HELD = picture(1)


@pytest.fixture
def gallery(tmp_path):
    return guarding(tmp_path, three_pictures())


def kinds_of(repo, files):
    """How each file that the hook blocks is a copy."""
    blocked = copies_in(repo, files)
    kinds = {path: kind for path, _, _, kind in found_by_overlap(repo, *files)}
    assert kinds.keys() == blocked
    return kinds


def test_the_same_pixels_are_exact_under_any_name(gallery):
    sideways = Image.Exif()
    sideways[0x0112] = 6
    files = {
        "a.BMP": saved(HELD, "BMP"),
        "b.tif": saved(HELD, "TIFF", compression="tiff_lzw"),
        "c.webp": saved(HELD, "WEBP", lossless=True),
        "d.jpg": saved(HELD, compress_level=0),
        "e.dat": saved(HELD, "PPM"),
        "f.png": saved(HELD.convert("RGBA")),
        "g.png": saved(HELD.rotate(90, expand=True), exif=sideways),
    }
    assert kinds_of(gallery, files | {"other.png": saved(picture(9))}) == dict.fromkeys(files, "exact")


def test_an_edited_picture_is_a_copy(gallery):
    cropped = HELD.crop((9, 2, 118, 84))
    edits = {
        "resaved": HELD,
        "shrunk": HELD.resize((72, 54)),
        "stretched": HELD.resize((224, 224)),
        "mirrored": ImageOps.mirror(HELD),
        "turned": HELD.rotate(270, expand=True),
        "lighter": ImageEnhance.Brightness(HELD).enhance(1.25),
        "cropped": cropped,
        "several": ImageEnhance.Brightness(ImageOps.flip(cropped)).enhance(0.8).resize((160, 120)),
        "grey": HELD.convert("L"),
        "cmyk": HELD.convert("CMYK"),
        "large": HELD.resize((1200, 900), Image.Resampling.BICUBIC),
    }
    files = {f"{name}.jpg": saved(edit, "JPEG", quality=75) for name, edit in edits.items()}
    files["palette.gif"] = saved(HELD, "GIF")
    assert kinds_of(gallery, files) == dict.fromkeys(files, "edited")


def test_the_picture_that_a_case_was_cropped_from_is_a_copy(tmp_path):
    repo = guarding(tmp_path, {"a.png": saved(HELD.crop((8, 3, 117, 85)))})
    assert kinds_of(repo, {"whole.png": saved(HELD)}) == {"whole.png": "edited"}


def test_pictures_of_16_and_32_bits(tmp_path):
    grey = np.asarray(HELD.convert("L"))
    deep = grey.astype(np.uint16) * 12 + 500
    repo = guarding(tmp_path, {"scan.png": saved(Image.fromarray(deep))})
    files = {
        "same.tif": saved(Image.fromarray(deep.astype(np.float32)), "TIFF"),
        "scaled.tif": saved(Image.fromarray(grey / np.float32(255)), "TIFF"),
        "narrowed.png": saved(Image.fromarray(grey)),
        "other.png": saved(Image.fromarray(np.asarray(picture(9).convert("L"), np.uint16) * 12 + 500)),
    }
    assert kinds_of(repo, files) == {"same.tif": "exact", "scaled.tif": "edited", "narrowed.png": "edited"}


def test_a_transparent_picture_is_found_on_white(tmp_path):
    cut_out, alpha = HELD.copy(), Image.new("L", HELD.size)
    ImageDraw.Draw(alpha).ellipse((10, 10, 110, 80), fill=255)
    cut_out.putalpha(alpha)
    repo = guarding(tmp_path, {"a.png": saved(cut_out)})
    on_white = Image.composite(HELD, Image.new("RGB", HELD.size, "white"), alpha)
    files = {"a.webp": saved(cut_out, "WEBP", lossless=True), "b.jpg": saved(on_white, "JPEG")}
    assert kinds_of(repo, files) == {"a.webp": "exact", "b.jpg": "edited"}


def test_each_frame_is_compared(tmp_path):
    pages = saved(picture(7), "TIFF", save_all=True, append_images=[picture(8)])
    repo = guarding(tmp_path, {"a.png": saved(HELD), "pages.tif": pages})
    files = {"film.gif": saved(picture(9), "GIF", save_all=True, append_images=[HELD]), "page.png": saved(picture(8))}
    assert copies_in(repo, files) == set(files)


def screen(seed):
    image = Image.new("RGB", (400, 300), "white")
    draw = ImageDraw.Draw(image)
    draw.rectangle((0, 0, 400, 40), "navy")
    draw.rectangle((0, 40, 90, 300), "silver")
    draw.rectangle((280, 220, 370, 260), "teal")
    draw.text((110, 100), words(seed, 6), "black")
    return image


def dot(left, top):
    image = Image.new("L", (160, 160), "white")
    ImageDraw.Draw(image).ellipse((left, top, left + 30, top + 30), "black")
    return image


def test_blank_and_look_alike_pictures_are_no_copies(tmp_path):
    ramp = Image.linear_gradient("L")
    held = {"screen": screen(1), "dot": dot(60, 60), "blank": Image.new("L", (64, 64)), "ramp": ramp}
    repo = guarding(tmp_path, {f"{name}.png": saved(image) for name, image in held.items()})
    others = {"screen": screen(2), "dot": dot(66, 56), "blank": held["blank"], "ramp": ramp.point(lambda v: v // 2)}
    files = {f"{name}.bmp": saved(image, "BMP") for name, image in others.items()}
    assert copies_in(repo, files | {"copy.jpg": saved(screen(1), "JPEG")}) == {"copy.jpg"}


def test_a_picture_that_cannot_be_decoded_is_named(gallery):
    files = {
        "cut.png": saved(HELD)[:200],
        "page.jpg": b"<html>Not found</html>",
        "huge.png": saved(Image.new("1", (9000, 9000))),
    }
    for name, content in files.items():
        gallery.write(f"new/{name}", content)
    result = gallery.staged("--rule", "copy")
    assert not result.errors
    for said in (result.text, gallery.refused(3, "overlap", "new")):
        assert all(name in said for name in files)
        assert "over 80 million pixels" in said


def test_a_damaged_picture_of_the_set_is_named_each_time_and_is_still_found_whole(tmp_path):
    damaged = saved(HELD)[:200]
    repo = guarding(tmp_path, {"0.png": saved(picture(0)), "cut.png": damaged}, training=["train/"])
    repo.write("train/a.png", saved(picture(9)))
    for _ in range(2):
        assert repo.staged("--rule", "copy").warnings == [("copy", "set/cut.png")]
    assert "set/cut.png: the picture is damaged" in repo.refused(3, "overlap", "train")
    assert copies_in(repo, {"same.png": damaged}) == {"same.png"}


def test_a_sketch_is_the_same_for_pictures_that_look_nothing_alike():
    waves = sketches.own_waves(np.asarray(HELD.convert("L")))
    signs = np.random.default_rng(0).choice([-1, 1], waves.shape).astype(np.float32)
    assert abs(np.vdot(waves, waves * signs)) < 0.4
    assert np.array_equal(sketches.strengths(waves * signs), sketches.strengths(waves))


def test_the_cache_keeps_only_a_sketch_of_each_picture(gallery):
    assert copies_in(gallery, {"a.jpg": saved(HELD, "JPEG")}) == {"a.jpg"}
    expected = b"".join(sketches.sketch(np.asarray(picture(number).convert("L"))) for number in range(3))
    for entry in (gallery / ".git/holdout-guard/cache/media").iterdir():
        names, _, rest = entry.read_bytes().partition(b"\n")
        assert (rest, len(names) < 500) == (expected, True)
