"""Makes repositories, and times commands in them."""

import json
import os
import random
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

DATA, LOG = "evals/holdout/cases.jsonl", "evals/holdout/READS.log"
ENV = {name: value for name, value in os.environ.items() if not name.startswith(("GIT_", "GH_")) and name != "CI"} | {
    "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
    "PYTHONDONTWRITEBYTECODE": "",  # An installed package has its bytecode.
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_COUNT": "1",
    "GIT_CONFIG_KEY_0": "gc.auto",
    "GIT_CONFIG_VALUE_0": "0",
    "GITHUB_API_URL": "http://127.0.0.1:9",
    **{f"GIT_{role}_{key}": "bench@example.com" for role in ("AUTHOR", "COMMITTER") for key in ("NAME", "EMAIL")},
}
_noise = random.Random(0)
WORDS = ["".join(_noise.choices("abcdefghijklmnopqrstuvwxyz", k=_noise.randint(2, 9))) for _ in range(20_000)]
# A process's peak memory starts at its parent's, so a small one in between does the measuring.
_MEASURE = """import os, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ), 0)
print(time.perf_counter() - start, usage.ru_maxrss, os.waitstatus_to_exitcode(status), file=sys.stderr)"""


class Timing(NamedTuple):
    seconds: float
    mebibytes: float  # of the largest process, git's included


class Command(NamedTuple):
    folder: Path
    words: str
    code: int = 0  # any other exit status means that the figure would be of something else
    before: Callable[[], object] | None = None
    input: str = ""

    def once(self) -> Timing:
        if self.before:
            self.before()
        words = [sys.executable, "-I", "-S", "-c", _MEASURE, *self.words.split()]
        done = subprocess.run(
            words, cwd=self.folder, env=ENV, input=self.input, capture_output=True, text=True, errors="replace"
        )
        seconds, peak, code = done.stderr.split()[-3:]
        if int(code) != self.code:
            sys.exit(f"`{self.words}` exited with {code}:\n{done.stdout[-2000:]}{done.stderr[-2000:]}")
        return Timing(float(seconds), int(peak) / (1 << (20 if sys.platform == "darwin" else 10)))


def uncached(command: Command) -> Command:
    return command._replace(words=f"env HOLDOUT_GUARD_NO_CACHE=1 {command.words}")


def interleaved(*commands: Command, rounds: int = 11, warm_up: bool = True) -> list[Timing]:
    """The median time and the peak memory of each. They take turns, so that a slow spell hits them alike."""
    runs = [[command.once() for command in commands] for _ in range(rounds + warm_up)][warm_up:]
    columns = zip(*runs, strict=True)
    return [Timing(statistics.median(t.seconds for t in own), max(t.mebibytes for t in own)) for own in columns]


def sh(folder: Path, *commands: str) -> None:
    for command in commands:
        done = subprocess.run(command.split(), cwd=folder, env=ENV, capture_output=True, text=True)
        if done.returncode:
            sys.exit(f"`{command}` failed:\n{done.stdout}{done.stderr}")


def write(folder: Path, name: str, text: str) -> None:
    (folder / name).parent.mkdir(parents=True, exist_ok=True)
    (folder / name).write_text(text, encoding="utf-8")


def cases(count: int) -> str:
    noise = random.Random(count)
    texts = (" ".join(noise.choices(WORDS, k=noise.randint(8, 30))) for _ in range(count))
    return "".join(json.dumps({"id": n, "topic": "abc"[n % 3], "question": t}) + "\n" for n, t in enumerate(texts))


def source_file(noise: random.Random, size: int = 6000) -> str:
    text = "import json\nimport os\n"
    while len(text) < size:
        w = noise.choices(WORDS, k=16)
        text += (
            f'\n\ndef {w[0]}_{w[1]}({w[2]}_in, {w[3]}_max=10):\n    """{" ".join(w[4:11])}."""\n'
            f'    {w[11]}_path = os.path.join("data", "{w[12]}.json")  # {w[13]} {w[14]}\n'
            f'    return json.load(open({w[11]}_path))["{w[15]}"][:{w[3]}_max] + {w[2]}_in\n'
        )
    return text


def guarded(folder: Path, count: int, more_policy: str = "") -> Path:
    """A committed policy, with owners, a runner, and a frozen set of that many cases."""
    write(folder, DATA, cases(count))
    write(folder, "evals/holdout_run.py", f'print(len(open("{DATA}").readlines()))\n')
    keys = "paths: [evals/holdout/], runners: [evals/holdout_run.py], budget: {reads: 999}, owners: ['@owner']"
    described = "cases: {text: question, label: topic}"
    write(folder, ".holdout-guard.yaml", f"version: 1\nsets:\n  final: {{{keys}, {described}}}\n{more_policy}")
    sh(
        folder,
        "git init -q -b main",
        "git add -A",
        "holdout-guard init",
        "holdout-guard uninstall",
        "git commit -qm Guard",
    )
    return folder


def stage_five_files(folder: Path) -> None:
    noise = random.Random(5)
    for number in range(5):
        write(folder, f"src/p0/m{number}.py", source_file(noise))
    sh(folder, "git add src/p0")


def row(*cells: object) -> None:
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def shown(timing: Timing) -> str:
    return f"{timing.seconds * 1000:.0f} ms" if timing.seconds < 1 else f"{timing.seconds:.2f} s"


def started(what: str) -> None:
    print(f"{time.strftime('%H:%M:%S')} {what}", file=sys.stderr, flush=True)
