"""Times holdout-guard against its peers, interleaved: python benchmarks/speed.py [FOLDER]

The repositories are generated, which takes a few minutes and 4 GB. Those in FOLDER are kept and used again.
"""

import json
import random
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from harness import (
    ENV,
    LOG,
    Command,
    Timing,
    guarded,
    interleaved,
    row,
    sh,
    shown,
    source_file,
    stage_five_files,
    started,
    write,
)

PEER_CONFIG = """\
repos:
  - repo: local
    hooks:
      - {id: holdout, name: holdout, language: pygrep, entry: holdout}
"""


def history(folder: Path, files: int, commits: int) -> Iterator[bytes]:
    """For `git fast-import`: the source files, then commits that each edit one. 200 of them also log a read."""
    noise, log = random.Random(files), (folder / LOG).read_text()

    def file(path: str, text: str) -> bytes:
        return f"M 644 inline {path}\ndata {len(text)}\n{text}\n".encode()

    def source(number: int) -> bytes:
        return file(f"src/p{number // 100}/m{number}.py", source_file(noise, 5900))

    for number in range(commits - 1):
        committer = f"B <bench@example.com> {1_700_000_000 + number} +0000"
        yield f"commit refs/heads/main\ncommitter {committer}\ndata 1\nx\n".encode()
        if number == 0:
            yield b"from refs/heads/main^0\n"
            yield from map(source, range(files))
        yield source(noise.randrange(files))
        if number % (commits // 200) == 0:
            log += (
                json.dumps({"at": "2024-01-01T00:00:00Z", "event": "read", "id": f"{number:012x}", "reason": "release"})
                + "\n"
            )
            yield file(LOG, log)


def project(folder: Path, files: int, commits: int) -> None:
    write(folder, ".pre-commit-config.yaml", PEER_CONFIG)
    guarded(folder, 2000)
    with subprocess.Popen(["git", "fast-import", "--quiet"], cwd=folder, env=ENV, stdin=subprocess.PIPE) as importing:
        importing.stdin.writelines(history(folder, files, commits))
    sh(folder, "git reset -q --hard", "git repack -qad")


def large_file(folder: Path) -> None:
    """Half as large when compressed, so that git has to inflate it."""
    noise = random.Random(1)
    write(folder, ".holdout-guard.yaml", "version: 1\nsets: {final: {paths: [data/]}}\n")
    write(folder, "data/large.bin", "")
    with open(folder / "data/large.bin", "wb") as file:
        file.writelines(noise.randbytes(500_000) + bytes(500_000) for _ in range(1000))
    sh(folder, "git init -q", "git add -A", "holdout-guard freeze", "git commit -qm Freeze", "git repack -qad")


def made(folder: Path, make: Callable[[Path], None]) -> Path:
    if not (folder / ".git/ready").exists():
        started(f"generating {folder.name}")
        shutil.rmtree(folder, ignore_errors=True)
        make(folder)
        write(folder, ".git/ready", "")
    sh(folder, "git reset -q --hard", "git status --short")
    return folder


def compare(work: str, ours: Timing, peer: str, theirs: Timing, most: float, also: bool = True) -> bool:
    ratio = ours.seconds / theirs.seconds
    holds = ratio <= most and also
    row(work, shown(ours), f"{peer}: {shown(theirs)}", f"{ratio:.2f}", f"{most:g}", "yes" if holds else "**no**")
    return holds


def main(root: Path) -> int:
    large = made(root / "large", partial(project, files=50_000, commits=10_000))
    small = made(root / "small", partial(project, files=500, commits=200))
    frozen = made(root / "frozen", large_file)
    ENV.update(PRE_COMMIT_HOME=str(root / "pre-commit"), PREK_HOME=str(root / "prek"))
    check = Command(large, "holdout-guard check")
    row("Work", "holdout-guard", "Peer", "Ratio", "At most", "Holds")
    row(*["---"] * 6)

    for folder in (large, small):
        stage_five_files(folder)
    staged = check._replace(words="holdout-guard check --staged")
    peers = Command(large, "prek run"), Command(large, "pre-commit run")
    ours, little, prek, pre_commit = interleaved(staged, staged._replace(folder=small), *peers, rounds=31)
    held = [
        compare("five staged files, all rules", ours, f"pre-commit: {shown(pre_commit)}; prek", prek, 1),
        compare("the same, large against small", ours, "small", little, 1.5),
    ]

    sh(large, "git reset -q --hard", "git status --short")
    forget = partial(shutil.rmtree, large / ".git/holdout-guard/cache", ignore_errors=True)
    reference = check._replace(words="holdout-guard check --rule reference")
    grep, references, cold, warm = interleaved(
        Command(large, "git grep -l holdout HEAD"), reference, check._replace(before=forget), check
    )
    held += [
        compare("`check --rule reference`, with ripgrep", references, "`git grep`", grep, 0.6),
        compare("`check`, all rules, cold", cold, "`git grep`", grep, 5),
        compare("`check`, all rules, warm", warm, "`git grep`", grep, 5),
    ]

    walk = Command(large, f"git log --full-history -- {LOG}")
    ours, theirs = interleaved(check._replace(words="holdout-guard check --rule log"), walk)
    held.append(compare("the log's whole history", ours, "`git log --full-history`", theirs, 5))

    verify = Command(frozen, "holdout-guard check --rule freeze --at HEAD")
    ours, theirs = interleaved(verify, Command(frozen, "sha256sum data/large.bin"), rounds=3)
    work = f"verifying a frozen 1 GB file, packed ({ours.mebibytes:.0f} MiB, of 100 allowed)"
    held.append(compare(work, ours, "`sha256sum`", theirs, 1.5, also=ours.mebibytes < 100))
    return int(not all(held))


if __name__ == "__main__":
    if not shutil.which("rg"):
        sys.exit("ripgrep (rg) must be on PATH")
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(main(Path(sys.argv[1] if sys.argv[1:] else scratch).resolve()))
