"""How the time and memory of `overlap` grow with the corpus and with the set."""

import json
import random
import shutil
import tempfile
from functools import partial
from itertools import accumulate
from pathlib import Path

from harness import DATA, WORDS, Command, interleaved, row, sh, shown, started, write

# Words are drawn by Zipf's law, so that cases and corpus share many phrases by chance, as real text does.
_WEIGHTS = list(accumulate(1 / rank for rank in range(1, len(WORDS) + 1)))


def sentence(noise: random.Random, least: int, most: int) -> str:
    return " ".join(noise.choices(WORDS, cum_weights=_WEIGHTS, k=noise.randint(least, most)))


def repository(folder: Path, count: int) -> Path:
    noise = random.Random(0)
    write(folder, DATA, "".join(json.dumps({"question": sentence(noise, 15, 60)}) + "\n" for _ in range(count)))
    write(folder, ".holdout-guard.yaml", "version: 1\nsets: {final: {paths: [evals/holdout/]}}\n")
    sh(folder, "git init -q -b main", "git add -A", "git commit -qm Start")
    return folder


def corpus(path: Path, megabytes: int) -> Path:
    """Its first record is the first case, so that a search which finds nothing fails the benchmark."""
    noise = random.Random(1)
    sentences = [sentence(noise, 8, 30) for _ in range(200_000)]
    with path.open("w") as file:
        print(json.dumps({"text": sentence(random.Random(0), 15, 60)}), file=file)
        while file.tell() < megabytes * 10**6:
            print(json.dumps({"text": ". ".join(noise.choices(sentences, k=noise.randint(3, 40)))}), file=file)
    return path


def main(top: Path) -> None:
    corpora = {size: corpus(top / f"{size}.jsonl", size) for size in (100, 1000)}
    sets = {count: repository(top / f"set-{count}", count) for count in (10_000, 100_000)}
    row("Cases", "Corpus", "Time", "Memory of the largest process")
    for count, size in ((10_000, 100), (10_000, 1000), (100_000, 100)):
        started(f"{count:,} cases, {size:,} MB")
        no_cache = partial(shutil.rmtree, sets[count] / ".git/holdout-guard", ignore_errors=True)
        (timing,) = interleaved(
            Command(sets[count], f"holdout-guard overlap {corpora[size]}", 1, no_cache), rounds=3, warm_up=False
        )
        row(f"{count:,}", f"{size:,} MB", shown(timing), f"{timing.mebibytes:.0f} MiB")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
