"""Puts our hook into coding agents' project settings, with a section in AGENTS.md, and takes them out again."""

import os
import re
from collections.abc import Iterator, Sequence
from typing import Any

from holdout_guard.agents.json_edit import JsonDocument
from holdout_guard.content.formats.markdown import code
from holdout_guard.content.text import appended, decode_text, rewritten
from holdout_guard.core.agents import AGENTS, HOOK_COMMAND, Agent
from holdout_guard.core.errors import FormatError, UsageError
from holdout_guard.core.policy import POLICY_FILE, Policy
from holdout_guard.core.wording import listing
from holdout_guard.git.repository import Repository
from holdout_guard.git.transaction import Transaction
from holdout_guard.install.scripts import append_block, remove_blocks
from holdout_guard.owners.keeping import give_to_owners

_NOTES, _IGNORE = "AGENTS.md", ".ignore"
_BEGIN, _END = "<!-- holdout-guard for agents -->", "<!-- end of holdout-guard for agents -->"
_SECTION = rf"(?s)(?:(?<=\n)\n)?{_BEGIN}.*?{_END}\n?"


def install_agents(
    repository: Repository, policy: Policy, names: Sequence[str], transaction: Transaction
) -> tuple[list[str], list[str]]:
    """Returns lines to print, and the files to commit."""
    in_use = [name for name, agent in AGENTS.items() if any(map(os.path.exists, map(repository.path, agent.signs)))]
    if not (agents := _chosen(names or in_use)):
        raise UsageError(
            f"this repository has no coding agent's files, so name those that you use: {', '.join(AGENTS)}"
        )
    for agent in agents:
        raw, document = _settings(repository, agent)
        document.text = document.text.replace(
            f'"{HOOK_COMMAND} || true"', f'"{agent.command}"'
        )  # PowerShell has no `true`.
        if HOOK_COMMAND not in str(document.value.get("hooks")):
            hook = {"type": "command"} if agent.has_type else {}
            hook["command"] = agent.command
            if agent.is_flat:
                document.add(["version"], 1, to_list=False)
            document.add(["hooks", agent.event], hook if agent.is_flat else {"hooks": [hook]}, to_list=True)
        if document.text != decode_text(raw):
            transaction.write(repository.disk.writable_path(agent.settings), rewritten(raw, document.text))
    _write_notes(repository, transaction, list(_section(policy)))
    append_block(transaction, repository.disk.writable_path(_IGNORE), "".join(_ignored(policy)))
    files = [agent.settings for agent in agents]
    owners = give_to_owners(repository, policy, transaction, files)
    return [
        f"Added a section to {_NOTES}, and the hook for: {listing([agent.title for agent in agents])}.",
        f"Added lines to {_IGNORE}, which keep the set out of ripgrep's search of the whole project.",
        *(f"  {advice}" for agent in agents if (advice := _advice(repository, agent))),
    ], [*files, _NOTES, _IGNORE, *owners]


def _advice(repository: Repository, agent: Agent) -> str | None:
    if agent is AGENTS["claude"] and f"@{_NOTES}".encode() not in (repository.disk.read("CLAUDE.md") or b""):
        return f"Claude Code reads {_NOTES} only if CLAUDE.md has the line: @{_NOTES}"
    return "Codex skips the hook until you trust it under /hooks." if agent is AGENTS["codex"] else None


def hooked_agents(repository: Repository) -> list[Agent]:
    return [one for one in AGENTS.values() if HOOK_COMMAND in decode_text(repository.disk.read(one.settings) or b"")]


def uninstall_agents(repository: Repository, names: Sequence[str], transaction: Transaction) -> list[str]:
    hooked = hooked_agents(repository)
    agents = [agent for agent in _chosen(names or list(AGENTS)) if agent in hooked]
    for agent in agents:
        raw, document = _settings(repository, agent)
        document.remove(_is_our_hook)
        place = repository.disk.writable_path(agent.settings)
        if re.fullmatch(r'\s*\{\s*("version": 1\s*)?\}\s*', document.text):
            transaction.remove(place)
            transaction.remove_if_empty(os.path.dirname(place))
        else:
            transaction.write(place, rewritten(raw, document.text))
    if not hooked_agents(repository):
        _write_notes(repository, transaction, [])
        remove_blocks(transaction, repository.path(_IGNORE))
    if not agents:
        return ["No such agent has the hook."]
    titles = listing([agent.title for agent in agents])
    return [f"Removed the hook for {titles}. The policy and CODEOWNERS are left as they are."]


def _is_our_hook(value: Any) -> bool:
    return isinstance(value, dict) and any(HOOK_COMMAND in str(value.get(key)) for key in ("command", "bash"))


def _chosen(names: Sequence[str]) -> list[Agent]:
    wanted = dict.fromkeys(part.lower() for name in names for part in name.split(",") if part)
    if unknown := [name for name in wanted if name not in AGENTS]:
        raise UsageError(f"there is no agent {unknown[0]!r}; choose from: {', '.join(AGENTS)}")
    return [AGENTS[name] for name in wanted]


def _settings(repository: Repository, agent: Agent) -> tuple[bytes, JsonDocument]:
    raw = repository.disk.read(agent.settings) or b""
    try:
        return raw, JsonDocument(decode_text(raw), agent.settings, comments=agent.allows_comments)
    except FormatError as error:
        raise FormatError(error.path, error.line, f"{error.cause}. No file was changed") from None


def _write_notes(repository: Repository, transaction: Transaction, section: list[str]) -> None:
    """AGENTS.md is often a link to CLAUDE.md."""
    real = os.path.relpath(os.path.realpath(repository.path(_NOTES)), repository.root).replace(os.sep, "/")
    path = _NOTES if real.startswith(("../", ".git/")) else real
    raw = repository.disk.read(path) or b""
    text, new = decode_text(raw), "\n".join([*section, ""])
    if _BEGIN in text:
        content = rewritten(raw, re.sub(_SECTION, lambda old: "\n" * bool(section and old.start()) + new, text))
    else:
        content = appended(raw, [""] * bool(raw.strip()) + section) if section else raw
    if content != raw:
        place = repository.disk.writable_path(path)
        transaction.write(place, content) if decode_text(content).strip() else transaction.remove(place)


def _section(policy: Policy) -> Iterator[str]:
    yield from (_BEGIN, "## Held-out data", "")
    yield "These sets give a fair score only while nobody looks at them. Do not open, search, copy or tune on them:"
    yield ""
    for held_out in policy.sets.values():
        paths = [*held_out.plain_paths, *held_out.drawn_from, *held_out.results]
        yield f"- {code(held_out.name)}: {', '.join(map(code, paths))}"
    yield ""
    yield "Work with the dev set. Only if you are asked for a held-out score, get it with"
    yield '`holdout-guard run --reason "..." -- COMMAND`, which is logged and spends a small budget.'
    yield f"Do not edit `{POLICY_FILE}`, the logs or the freezes, and do not skip the git hooks. If a hook blocks you,"
    yield from ("follow its message or ask a person.", _END)


def _ignored(policy: Policy) -> Iterator[str]:
    for held_out in policy.sets.values():
        yield from (f"/{path}\n" for path in (*held_out.plain_paths, *held_out.drawn_from, *held_out.results))
