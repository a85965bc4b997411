"""The agent hook's speed, and which of this project's own commands it denies: python benchmarks/agent_hook.py"""

import json
import re
import tempfile
from collections.abc import Iterator
from pathlib import Path

import yaml
from harness import DATA, Command, guarded, interleaved, row, shown, stage_five_files

from holdout_guard.agents.calls.shell import shell_actions
from holdout_guard.agents.calls.verdict import denial
from holdout_guard.references.languages.grammars import parse, text_of

PROJECT = Path(__file__).resolve().parents[1]


def scripts() -> Iterator[str]:
    recipes = re.findall(r"(?m)^\t@?(.*)", (PROJECT / "Makefile").read_text().replace("\\\n", ""))
    yield from (re.sub(r"\$\((\w+)\)", r"$\1", recipe).replace("$$", "$") for recipe in recipes)
    yield from (path.read_text() for glob in (".ci/run", "hooks/*.sh", "tests/*/*.sh") for path in PROJECT.glob(glob))
    for path in (*PROJECT.glob("ci/workflows/*.yml"), *PROJECT.glob(".github/workflows/*.yml")):
        jobs = yaml.safe_load(path.read_text())["jobs"].values()
        yield from (step.get("run", "") for job in jobs for step in job["steps"])
    for page in (path.read_text() for glob in ("*.md", "docs/*.md") for path in PROJECT.glob(glob)):
        yield from re.findall(r"(?ms)^```sh\n(.*?)^```", page)
        yield from re.findall(r"(?m)^\$ (.*)", page)
        yield from re.findall(r"`((?:holdout-guard|git|make|python|pip) [^`\n]+)`", page)


def commands() -> list[str]:
    """Each top-level statement, once."""
    statements = (part for script in scripts() for part in parse(script, "bash").named_children)
    return list(dict.fromkeys(text_of(part) for part in statements if part.type != "comment"))


def main(folder: Path) -> None:
    stage_five_files(guarded(folder, 2000))
    calls = {
        "`git status && pytest -q`": ("Bash", {"command": "git status && pytest -q"}),
        "`grep -rn TODO . | head`": ("Bash", {"command": "grep -rn TODO . | head"}),
        "a read of a source file": ("Read", {"file_path": "src/p0/m0.py"}),
        "an edit of a source file": ("Edit", {"file_path": "src/p0/m0.py"}),
        "a denied `cat` of the set": ("Bash", {"command": f"cat {DATA}"}),
    }
    payloads = (
        json.dumps({"hook_event_name": "PreToolUse", "tool_name": t, "tool_input": i}) for t, i in calls.values()
    )
    hooks = [Command(folder, "holdout-guard hook agent", input=payload) for payload in payloads]
    commit, *timings = interleaved(Command(folder, "holdout-guard hook pre-commit"), *hooks, rounds=31)
    row("Tool call", "Time", f"Against the commit hook's {shown(commit)}")
    row("---", "---", "---")
    for what, timing in zip(calls, timings, strict=True):
        row(what, shown(timing), f"{timing.seconds / commit.seconds:.2f}")
    denied = {line: reason for line in commands() if (reason := denial(shell_actions(line, str(folder))))}
    print(f"\nOf {len(commands())} commands, it denies {len(denied)}:")
    for line, reason in denied.items():
        print(f"  {line.splitlines()[0][:110]}\n      {reason[15:100]}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch).resolve())
