"""Writes docs/commands.md from what each command's `--help` prints."""

import contextlib
import io
import os
from pathlib import Path
from unittest import mock

from holdout_guard.cli import COMMANDS, main
from holdout_guard.cli.commands.log import VERBS

INTRODUCTION = """\
# Commands

<!-- `make docs` writes this page from each command's --help. Edit the commands, and not this file. -->

Every command works from any subfolder and in linked work trees. A command that acts on one set takes its name, which
you can leave out if the policy has only one.

| Exit code | Meaning |
| --- | --- |
| 0 | There were no findings, or only warnings. |
| 1 | A rule found an error, or the command was refused. |
| 2 | The command was used wrongly, or the policy is missing or invalid. |
| 3 | Something could not be checked. For example, git failed, the clone is too shallow, or GitHub did not answer. |
| 130 | You interrupted the command. |

If a check both finds an error and fails to check something, it exits 1.
"""


def help_of(*command: str) -> str:
    printed = io.StringIO()
    with contextlib.redirect_stdout(printed), mock.patch.dict(os.environ, COLUMNS="120", NO_COLOR="1"):
        main([*command, "--help"])
    lines = [line for line in printed.getvalue().splitlines() if not line.startswith("  -h, --help")]
    text = "\n".join(lines).removesuffix("options:").strip()
    return f"```text\n{text}\n```\n"


def page() -> str:
    parts = [INTRODUCTION]
    for title, commands in COMMANDS.items():
        parts.append(f"## {title}\n")
        for name in commands:
            parts += [f"### {name}\n", help_of(name)]
            if name == "log":
                parts += [f"#### log {verb}\n\n{help_of(name, verb)}" for verb in VERBS]
    return "\n".join(parts)


if __name__ == "__main__":
    Path(__file__).parents[1].joinpath("docs/commands.md").write_text(page(), encoding="utf-8", newline="\n")
