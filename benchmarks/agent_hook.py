"""The agent hook's speed, and which of this project's own commands it denies: python benchmarks/agent_hook.py"""

import json
import re
import tempfile
from collections.abc import Iterator
from pathlib import Path

import yaml
from harness import DATA, Command, guarded, interleaved, row, shown, stage_five_files

from holdout_guard.agents.calls.judge import denial
from holdout_guard.agents.calls.shell import shell_actions
from holdout_guard.references.languages.grammars import parse, text_of

PROJECT = Path(__file__).resolve().parents[1]
CALLS = {
    "`git status && pytest -q`": ("Bash", {"command": "git status && pytest -q"}),
    "`grep -rn TODO . | head`": ("Bash", {"command": "grep -rn TODO . | head"}),
    "a read of a source file": ("Read", {"file_path": "src/p0/m0.py"}),
    "an edit of a source file": ("Edit", {"file_path": "src/p0/m0.py"}),
    "a denied `cat` of the set": ("Bash", {"command": f"cat {DATA}"}),
}


def texts(*globs: str) -> Iterator[str]:
    for glob in globs:
        for path in PROJECT.glob(glob):
            yield path.read_text()


def scripts() -> Iterator[str]:
    """Yields the shell in this project's Makefile, scripts, workflows and pages."""
    makefile = (PROJECT / "Makefile").read_text().replace("\\\n", "")
    for recipe in re.findall(r"(?m)^\t@?(.*)", makefile):
        yield re.sub(r"\$\((\w+)\)", r"$\1", recipe).replace("$$", "$")
    yield from texts(".ci/run", "hooks/*.sh", "tests/*/*.sh")
    for workflow in texts("ci/workflows/*.yml", ".github/workflows/*.yml"):
        for job in yaml.safe_load(workflow)["jobs"].values():
            yield from (step.get("run", "") for step in job["steps"])
    for page in texts("*.md", "docs/*.md"):
        yield from re.findall(r"(?ms)^```sh\n(.*?)^```", page)
        yield from re.findall(r"(?m)^\$ (.*)", page)
        yield from re.findall(r"`((?:holdout-guard|git|make|python|pip) [^`\n]+)`", page)


def commands() -> list[str]:
    """Returns each top-level statement, once."""
    statements = []
    for script in scripts():
        statements += [text_of(part) for part in parse(script, "bash").named_children if part.type != "comment"]
    return list(dict.fromkeys(statements))


def print_timings(folder: Path) -> None:
    hooks = []
    for tool, arguments in CALLS.values():
        payload = json.dumps({"hook_event_name": "PreToolUse", "tool_name": tool, "tool_input": arguments})
        hooks.append(Command(folder, "holdout-guard hook agent", input=payload))
    commit, *timings = interleaved(Command(folder, "holdout-guard hook pre-commit"), *hooks, rounds=31)
    row("Tool call", "Time", f"Against the commit hook's {shown(commit)}")
    row("---", "---", "---")
    for what, timing in zip(CALLS, timings, strict=True):
        row(what, shown(timing), f"{timing.seconds / commit.seconds:.2f}")


def print_denials(folder: Path) -> None:
    lines = commands()
    reasons = {line: denial(shell_actions(line, str(folder))) for line in lines}
    denied = {line: reason.removeprefix("holdout-guard: ") for line, reason in reasons.items() if reason}
    print(f"\nOf {len(lines)} commands, it denies {len(denied)}:")
    for line, reason in denied.items():
        print(f"  {line.splitlines()[0][:110]}\n      {reason[:85]}")


def main(folder: Path) -> None:
    stage_five_files(guarded(folder, 2000))
    print_timings(folder)
    print_denials(folder)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch).resolve())
