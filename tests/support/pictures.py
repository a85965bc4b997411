"""Made-up pictures."""

import io

import numpy as np
from PIL import Image


def picture(seed, size=(120, 90)):
    """Coloured clouds with some grain, of which no two are alike."""
    noise = np.random.default_rng(seed)
    layers = [Image.fromarray(noise.integers(256, size=(side, side, 3), dtype=np.uint8)) for side in (6, 24)]
    return Image.blend(*(layer.resize(size, Image.Resampling.BICUBIC) for layer in layers), 0.3)


def saved(image, kind="PNG", **options):
    file = io.BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()


def three_pictures():
    return {f"{number}.png": saved(picture(number)) for number in range(3)}


def found_by_overlap(repo, *paths):
    """The file, its record, the case's file and the kind of each copy, where everything could be searched."""
    report = repo.guard("overlap", *paths, "--format", "json").json
    assert not report["unchecked"]
    return sorted((hit["path"], hit["record"], hit["case_path"], hit["kind"]) for hit in report["found"])
