"""Recognises our hook in coding agents' settings, which makes those files part of the guard.

All else about the agents is in the package `agents`.
"""

from holdout_guard.core.tree import Tree

HOOK_COMMAND = "holdout-guard hook agent"
SETTINGS_FILES = {
    "claude": ".claude/settings.json",
    "codex": ".codex/hooks.json",
    "gemini": ".gemini/settings.json",
    "cursor": ".cursor/hooks.json",
    "copilot": ".github/hooks/holdout-guard.json",
}


def hooked_settings(tree: Tree) -> list[str]:
    """Returns the settings files that start the hook."""
    files = [(path, entry) for path in SETTINGS_FILES.values() if (entry := tree.entry(path))]
    return [blob.path for blob in tree.blobs(files) if _starts_the_hook(blob.read())]


def _starts_the_hook(settings: bytes) -> bool:
    return HOOK_COMMAND.encode() in settings.replace(b"\0", b"")  # Without its NULs, UTF-16 reads as ASCII.
