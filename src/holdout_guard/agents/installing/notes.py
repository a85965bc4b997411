"""Tells agents to stay away from the sets: in a section of AGENTS.md, and in the `.ignore` that ripgrep obeys."""

import os
import re

from holdout_guard.agents.patches import revealing_paths
from holdout_guard.content.formats.markdown import code
from holdout_guard.content.text import appended, decode_text, rewritten
from holdout_guard.core.policy import POLICY_FILE, HeldOutSet, Policy
from holdout_guard.git.repository import Repository
from holdout_guard.git.transaction import Transaction
from holdout_guard.install.blocks import append_block, remove_blocks

NOTES_FILE = "AGENTS.md"
IGNORE_FILE = ".ignore"

_BEGIN = "<!-- holdout-guard for agents -->"
_END = "<!-- end of holdout-guard for agents -->"
_OUR_SECTION = re.compile(rf"(?s)(?:(?<=\n)\n)?{_BEGIN}.*?{_END}\n?")  # with the blank line before it


def write_notes(repository: Repository, policy: Policy, transaction: Transaction) -> list[str]:
    """Returns the files that have a part of ours."""
    path = _notes_path(repository)
    stored = repository.disk.read(path) or b""
    content = _with_section(stored, _section(policy))
    if content != stored:
        transaction.write(repository.disk.writable_path(path), content)

    ignored = []
    for held_out in policy.sets.values():
        ignored += [f"/{pattern}\n" for pattern in revealing_paths(held_out)]
    if not ignored:
        remove_blocks(transaction, repository.path(IGNORE_FILE))
        return [NOTES_FILE]
    append_block(transaction, repository.disk.writable_path(IGNORE_FILE), "".join(ignored))
    return [NOTES_FILE, IGNORE_FILE]


def remove_notes(repository: Repository, transaction: Transaction) -> None:
    path = _notes_path(repository)
    stored = repository.disk.read(path) or b""
    rest, sections = _OUR_SECTION.subn("", decode_text(stored))
    if sections and rest.strip():
        transaction.write(repository.disk.writable_path(path), rewritten(stored, rest))
    elif sections:
        transaction.remove(repository.disk.writable_path(path))
    remove_blocks(transaction, repository.path(IGNORE_FILE))


def claude_reads_notes(repository: Repository) -> bool:
    """Says whether CLAUDE.md includes AGENTS.md, which Claude Code does not read otherwise."""
    return f"@{NOTES_FILE}".encode() in (repository.disk.read("CLAUDE.md") or b"")


def _notes_path(repository: Repository) -> str:
    """Returns the file in the work tree that AGENTS.md leads to, since it is often a link to CLAUDE.md."""
    target = os.path.relpath(os.path.realpath(repository.path(NOTES_FILE)), repository.root).replace(os.sep, "/")
    return NOTES_FILE if target.startswith(("../", ".git/")) else target


def _with_section(stored: bytes, lines: list[str]) -> bytes:
    """Returns the notes with these lines in the place of our section, or else at the end."""
    text = decode_text(stored)
    if _BEGIN not in text:
        return appended(stored, ["", *lines] if stored.strip() else lines)

    def new_section(old: re.Match[str]) -> str:
        section = "\n".join(lines) + "\n"
        return section if old.start() == 0 else f"\n{section}"

    return rewritten(stored, _OUR_SECTION.sub(new_section, text))


def _whereabouts(held_out: HeldOutSet) -> str:
    places = list(map(code, revealing_paths(held_out)))
    if held_out.defined_in:
        programs = ", ".join(map(code, held_out.defined_in))
        places.append(f"the test rows that are split off or loaded in {programs}. Keep their seed, share and source")
    return ", ".join(places)


def _section(policy: Policy) -> list[str]:
    sets = [f"- {code(held_out.name)}: {_whereabouts(held_out)}" for held_out in policy.sets.values()]
    return [
        _BEGIN,
        "## Held-out data",
        "",
        "These sets give a fair score only while nobody looks at them. Do not open, search, copy or tune on them:",
        "",
        *sets,
        "",
        "Work with the dev set. Only if you are asked for a held-out score, get it with",
        '`holdout-guard run --reason "..." -- COMMAND`, which is logged and spends a small budget.',
        f"Do not edit `{POLICY_FILE}`, the logs or the freezes, and do not skip the git hooks. If a hook blocks you,",
        "follow its message or ask a person.",
        _END,
    ]
