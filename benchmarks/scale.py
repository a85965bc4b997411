"""Large sets, large pools and many repositories: python benchmarks/scale.py [PART...]"""

import json
import random
import shutil
import sys
import tempfile
import zipfile
from functools import partial
from pathlib import Path

from harness import (
    DATA,
    LOG,
    WORDS,
    Command,
    cases,
    guarded,
    interleaved,
    row,
    sh,
    shown,
    source_file,
    stage_five_files,
    uncached,
    write,
)

POLICY = ".holdout-guard.yaml"
STAGED = "holdout-guard check --staged"


def runner(root: Path) -> None:
    folder = guarded(root, 10_000)
    run = Command(folder, "holdout-guard run --reason release -- true")
    forget = partial(shutil.rmtree, folder / ".git/holdout-guard/cache", ignore_errors=True)
    (warm,), (cold,) = interleaved(run), interleaved(run._replace(before=forget))
    row("`run -- true` on a set of 10,000 cases", f"{shown(warm)}; {shown(cold)} with no cache")


def inspect_log(root: Path) -> None:
    """Each log is of 100 MB, with 10,000 samples. The zip's members are compressed as Inspect once did, by deflate."""
    folder, noise = guarded(root / "repository", 10_000), random.Random(0)
    scores = [{"name": "match", "scorer": "match", "scored_samples": 10_000, "metrics": {"accuracy": {"value": 0.5}}}]
    header = {"version": 2, "status": "success", "eval": {"task": "final"}, "results": {"scores": scores}}
    reductions = [{"scorer": "match", "samples": [{"sample_id": n, "value": n % 2} for n in range(10_000)]}]

    def sample(number: int, events: int) -> dict[str, object]:
        return {"id": number, "events": [{"text": " ".join(noise.choices(WORDS, k=74))} for _ in range(events)]}

    samples = [sample(number, 20) for number in range(10_000)]
    write(root, "log.json", json.dumps(header | {"samples": samples, "reductions": reductions}))
    with zipfile.ZipFile(root / "log.eval", "w", zipfile.ZIP_DEFLATED) as archive:
        for number in range(10_000):
            archive.writestr(f"samples/{number}_epoch_1.json", json.dumps(sample(number, 32)))
        archive.writestr("reductions.json", json.dumps(reductions))
        archive.writestr("header.json", json.dumps(header))
    for name in ("log.eval", "log.json"):
        run = Command(folder, f"holdout-guard run --reason release --result ../out -- cp ../{name} ../out")
        (timing,) = interleaved(run, rounds=3)
        if '"correct": 5000' not in (folder / LOG).read_text().splitlines()[-1]:
            sys.exit(f"{name} gave no score")
        what = f"`run --result` on an Inspect `{Path(name).suffix}` log of {(root / name).stat().st_size / 1e6:.0f} MB"
        row(what, f"{shown(timing)}, {timing.mebibytes:.0f} MiB")


def encrypted(root: Path) -> None:
    import pyrage

    folder, key = guarded(root / "repository", 100), pyrage.x25519.Identity.generate()
    write(root, "key", str(key))
    filler = " ".join(WORDS[:140])
    with open(folder / DATA, "w", encoding="utf-8") as file:
        for number in range(1_000_000):
            file.write(json.dumps({"id": number, "topic": "a", "question": f"{number} {filler}"[:958]}) + "\n")
    write(folder, POLICY, (folder / POLICY).read_text().replace(", label: topic", ""))
    sh(folder, "git add -A", "git commit -qm Grow")
    size = f"{(folder / DATA).stat().st_size / 1e9:.1f} GB"
    for what, words in (
        (f"`encrypt` on a set of one {size} file", f"encrypt --to {key.to_public()} --identity ../key"),
        ("`run -- true` on that encrypted set", "run --reason release --identity ../key -- true"),
    ):
        (timing,) = interleaved(Command(folder, f"holdout-guard {words}"), rounds=1, warm_up=False)
        row(what, f"{shown(timing)}, {timing.mebibytes:.0f} MiB")
        sh(folder, "git commit -qam Next")


def large_set(root: Path) -> None:
    folders = [guarded(root / str(count), count) for count in (100, 100_000)]
    for folder in folders:
        stage_five_files(folder)
    small, large = interleaved(*(Command(folder, STAGED) for folder in folders))
    ratio = large.seconds / small.seconds
    row("five staged files, 100,000 cases against 100", f"{shown(large)} against {shown(small)}: {ratio:.2f} times")
    forget = partial(shutil.rmtree, folders[1] / ".git/holdout-guard/cache")
    (cold,) = interleaved(Command(folders[1], STAGED, before=forget), rounds=1, warm_up=False)
    row("the same, when the index must be built", f"{shown(cold)}, {cold.mebibytes:.0f} MiB")


def file_a_case(root: Path) -> None:
    folders = {count: root / str(count) for count in (200, 20_000)}
    for count, folder in folders.items():
        _grow(folder, "files in the set", count)
        stage_five_files(folder)
    few, many = interleaved(*(Command(folder, STAGED) for folder in folders.values()))
    row("five staged files, a set of 20,000 files against one of 200", f"{shown(many)} against {shown(few)}")


def large_staged_file(root: Path) -> None:
    folder, noise = guarded(root, 2000), random.Random(0)
    with open(folder / "train.jsonl", "w", encoding="utf-8") as file:
        while file.tell() < 519_000_000:
            file.write(json.dumps({"text": " ".join(noise.choices(WORDS, k=150))}) + "\n")
    sh(folder, "git add train.jsonl")
    (timing,) = interleaved(Command(folder, STAGED), rounds=3)
    row("one staged JSON Lines file of 519 MB", f"{shown(timing)}, {timing.mebibytes:.0f} MiB")


def tags(root: Path) -> None:
    folder, noise = guarded(root / "repository", 2000), random.Random(0)
    sh(folder, "git init -q --bare ../origin.git", "git remote add origin ../origin.git", "git push -q origin main")
    for number in range(200):
        write(folder, f"src/m{number}.py", source_file(noise))
        sh(folder, "git add src", "git commit -qm Release", f"git tag v{number}")
    sh(folder, "holdout-guard install")
    push = Command(folder, "git push --dry-run --tags origin")
    (new,) = interleaved(push, rounds=3)
    sh(folder, "git push -q origin main")
    (published,) = interleaved(push)
    row("pushing 200 tags", f"{shown(published)} if their commits are on the remote; {shown(new)} if those are new too")


def pools(root: Path) -> None:
    for kind, header, line in (("csv", "id,code\n", "P{:09},X\n"), ("jsonl", "", '{{"id": "P{:09}", "code": "X"}}\n')):
        folder, names = root / kind, [f"{pool}.{kind}" for pool in "abcde"]
        for number, name in enumerate(names):
            write(folder, name, header + "".join(map(line.format, range(number, 5_000_000, 5))))
        members = ", ".join(f"{name[0]}: {name}" for name in names)
        write(folder, ".holdout-guard.yaml", f"version: 1\npools: {{cohort: {{members: {{{members}}}, key: id}}}}\n")
        sh(folder, "git init -q", "git add -A", "git commit -qm Pools")
        (whole,) = interleaved(Command(folder, "holdout-guard check"), rounds=1, warm_up=False)
        stage_five_files(folder)
        (untouched,) = interleaved(Command(folder, STAGED))
        figures = f"{shown(whole)}, {whole.mebibytes:.0f} MiB; {shown(untouched)} for a commit that touches none"
        row(f"five pools of a million rows, {kind.upper()}", figures)


def rollout(root: Path) -> None:
    model, names = root / "model", [f"r{number}.git" for number in range(100)]
    write(model, DATA, cases(50))
    write(model, "evals/holdout_run.py", f'print(len(open("{DATA}").readlines()))\n')
    sh(model, "git init -q -b main", "git add -A")
    stage_five_files(model)
    sh(model, "git commit -qm Start")
    sh(root, *(f"git clone -q --bare model {name}" for name in names))
    words = f"holdout-guard rollout {' '.join(names)} --owner @owner --source https://example.com/x.git@v1 --apply"
    (first,) = interleaved(Command(root, words), rounds=1, warm_up=False)
    sh(root, *(f"git -C {name} rev-parse --verify holdout-guard/rollout" for name in names))
    row("`rollout --apply` on 100 small local repositories", shown(first))


def _grow(folder: Path, what: str, size: int) -> None:
    noise = random.Random(size)
    guarded(folder, size if what == "cases" else 100)
    if what == "lines of the log":
        reads = (f'{{"at": "2024-01-01T00:00:00Z", "event": "read", "id": "{n}"}}\n' for n in range(size))
        write(folder, LOG, (folder / LOG).read_text() + "".join(reads))
    elif what == "files in the set":
        for number in range(size):
            write(folder, f"evals/holdout/q{number}.txt", " ".join(noise.choices(WORDS, k=20)))
        sh(folder, "git add -A", "holdout-guard freeze --reason more")
    elif what == "lines of CODEOWNERS":
        lines = "".join(f"/team{number}/**/*.py @team{number}\n" for number in range(size))
        write(folder, ".github/CODEOWNERS", (folder / ".github/CODEOWNERS").read_text() + lines)
    elif what == "adopted references":
        for number in range(size):
            write(folder, f"old/m{number}.py", f'open("{DATA}")\n')
        sh(folder, "git update-ref -d HEAD", "git add -A", "holdout-guard init", "holdout-guard uninstall")
    elif what == "bytes of a file that must be parsed":
        write(folder, "big.py", source_file(noise, size) + "holdout_fraction = 0.2\n")
    elif what == "repeats of a bracket, quote or operator":
        for number, unit in enumerate(
            ("(", '"', "/*", "${", "a/", "a: ", " ", "[a,", "import ", "'\\", "a=", "- ", "x+")
        ):
            for suffix in ("py", "ts", "rs", "go", "R", "sh", "yaml", "json", "toml", "xml", "ipynb"):
                write(folder, f"odd/f{number}.{suffix}", "holdout_x " + unit * size)
    sh(folder, "git add -A", "git commit --allow-empty -qm Grow")


def growth(root: Path) -> None:
    usual = {
        "cases": 10_000,
        "files in the set": 1_000,
        "lines of the log": 5_000,
        "lines of CODEOWNERS": 2_000,
        "adopted references": 200,
        "bytes of a file that must be parsed": 150_000,
        "repeats of a bracket, quote or operator": 1_000,
    }
    for number, (what, size) in enumerate(usual.items()):
        folders = {times: root / f"{number}-{times}" for times in (1, 10)}
        for times, folder in folders.items():
            _grow(folder, what, size * times)
        checks = (uncached(Command(folder, "holdout-guard check")) for folder in folders.values())
        one, ten = interleaved(*checks, rounds=3, warm_up=False)
        figures = f"{shown(one)} to {shown(ten)}; {one.mebibytes:.0f} to {ten.mebibytes:.0f} MiB"
        row(f"`check` with no cache, from {size:,} to {size * 10:,} {what}", figures)


_PARTS = runner, inspect_log, encrypted, large_set, file_a_case, large_staged_file, tags, pools, rollout, growth
PARTS = {part.__name__: part for part in _PARTS}

if __name__ == "__main__":
    row("Work", "Measured")
    row("---", "---")
    for name in sys.argv[1:] or PARTS:
        with tempfile.TemporaryDirectory() as scratch:
            PARTS[name](Path(scratch))
