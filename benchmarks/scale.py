"""Large sets, large pools and many repositories: python benchmarks/scale.py [PART...]"""

import shutil
import sys
import tempfile
from functools import partial
from pathlib import Path

from harness import DATA, Command, cases, guarded, interleaved, row, sh, shown, stage_five_files, write

STAGED = "holdout-guard check --staged"


def runner(root: Path) -> None:
    folder = guarded(root, 10_000)
    run = Command(folder, "holdout-guard run --reason release -- true")
    forget = partial(shutil.rmtree, folder / ".git/holdout-guard/cache", ignore_errors=True)
    (warm,), (cold,) = interleaved(run), interleaved(run._replace(before=forget))
    row("`run -- true` on a set of 10,000 cases", f"{shown(warm)}; {shown(cold)} with no cache")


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


PARTS = {part.__name__: part for part in (runner, large_set, pools, rollout)}

if __name__ == "__main__":
    row("Work", "Measured")
    row("---", "---")
    for name in sys.argv[1:] or PARTS:
        with tempfile.TemporaryDirectory() as scratch:
            PARTS[name](Path(scratch))
