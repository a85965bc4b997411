"""Times the search for pictures, in a commit and in `overlap`, on pictures that it makes up."""

import tempfile
from pathlib import Path

import numpy as np
from harness import Command, interleaved, row, sh, shown, started, uncached, write
from PIL import Image, ImageOps

EVERY = 100  # One searched picture in so many is a mirrored and cropped copy.


def picture(seed: int, size: tuple[int, int]) -> Image.Image:
    noise = np.random.default_rng(seed)
    layers = [Image.fromarray(noise.integers(256, size=(side, side, 3), dtype=np.uint8)) for side in (5, 20)]
    return Image.blend(*(layer.resize(size, Image.Resampling.BICUBIC) for layer in layers), 0.3)


def guarded_pictures(folder: Path, count: int, size: tuple[int, int]) -> Path:
    (folder / "set").mkdir(parents=True)
    for seed in range(count):
        picture(seed, size).save(folder / f"set/{seed}.jpg", quality=90)
    write(folder, ".holdout-guard.yaml", "version: 1\nsets:\n  final: {paths: [set/]}\n")
    sh(folder, "git init -q -b main", "git add -A", "holdout-guard freeze --reason first", "git add -A")
    sh(folder, "git commit -qm Guard")
    return folder


def other_pictures(folder: Path, count: int, size: tuple[int, int]) -> None:
    folder.mkdir()
    width, height = size
    for number in range(count):
        if number % EVERY:
            image = picture(10**6 + number, size)
        else:
            image = ImageOps.mirror(picture(number // EVERY, size)).crop((width // 20, 0, width, height))
        image.save(folder / f"{number}.jpg", quality=80)


def commit(scratch: Path) -> None:
    started("a commit")
    repo = guarded_pictures(scratch / "commit", 2000, (500, 375))
    other_pictures(repo / "train", 5, (500, 375))
    sh(repo, "git add train")
    check = Command(repo, "holdout-guard check --staged", code=1)
    (cold,) = interleaved(uncached(check), rounds=1, warm_up=False)
    (warm,) = interleaved(check, rounds=5)
    for cache, timing in (("cold", cold), ("warm", warm)):
        row(f"A commit, with a {cache} cache", "2,000", 5, shown(timing), f"{timing.mebibytes:.0f} MiB")


def overlap(scratch: Path, cases: int, others: int) -> None:
    started(f"{cases} against {others}")
    repo = guarded_pictures(scratch / f"set{cases}", cases, (64, 64))
    other_pictures(scratch / f"corpus{cases}", others, (64, 64))
    search = uncached(Command(repo, f"holdout-guard overlap ../corpus{cases}", code=1))
    (timing,) = interleaved(search, rounds=1, warm_up=False)
    row("`overlap`", f"{cases:,}", f"{others:,}", shown(timing), f"{timing.mebibytes:.0f} MiB")


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        commit(Path(scratch))
        overlap(Path(scratch), 1000, 5000)
        overlap(Path(scratch), 10_000, 50_000)


if __name__ == "__main__":
    main()
