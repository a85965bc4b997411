"""The coding agents whose project settings can start our hook before each tool call."""

from typing import NamedTuple

from holdout_guard.core.tree import Tree

HOOK_COMMAND = "holdout-guard hook agent"


class Agent(NamedTuple):
    title: str
    settings: str
    event: str
    signs: tuple[str, ...]  # files and folders that show that a team uses it
    is_flat: bool = False  # The event lists hooks, and not groups of them, and the file has a version.
    has_type: bool = True
    allows_comments: bool = False
    # It lets the call pass where the tool is missing. This form is the same in sh and in every PowerShell.
    command: str = f"{HOOK_COMMAND}; exit 0"
    switches: tuple[str, ...] = ()  # other settings, which can turn the hook off


_COPILOTS = (".github/copilot/settings.json", ".github/copilot/settings.local.json")
AGENTS = {
    "claude": Agent(
        "Claude Code",
        ".claude/settings.json",
        "PreToolUse",
        (".claude", "CLAUDE.md"),
        switches=(".claude/settings.local.json", *_COPILOTS),
    ),
    "codex": Agent("Codex", ".codex/hooks.json", "PreToolUse", (".codex",), command=f"{HOOK_COMMAND} || exit 0"),
    "gemini": Agent(
        "Gemini CLI", ".gemini/settings.json", "BeforeTool", (".gemini", "GEMINI.md"), allows_comments=True
    ),
    "cursor": Agent(
        "Cursor",
        ".cursor/hooks.json",
        "preToolUse",
        (".cursor", ".cursorrules"),
        is_flat=True,
        has_type=False,
        command=f"{HOOK_COMMAND} || exit 1",  # Cursor may take silence for a denial, and lets a hook that failed pass.
    ),
    "copilot": Agent(
        "Copilot",
        ".github/hooks/holdout-guard.json",
        "preToolUse",
        (".github/copilot-instructions.md", ".github/hooks"),
        is_flat=True,
        switches=_COPILOTS,
    ),
}


def hooked_settings(tree: Tree) -> list[str]:
    """The settings files that start the hook."""
    files = [(agent.settings, entry) for agent in AGENTS.values() if (entry := tree.entry(agent.settings))]
    return [blob.path for blob in tree.blobs(files) if HOOK_COMMAND.encode() in blob.read().replace(b"\0", b"")]
