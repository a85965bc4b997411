"""How each agent describes a tool call, and how it wants a denial."""

import json
import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from holdout_guard.check.agent.actions import Action, Verb, absolute, alternatives, patch_actions

Payload = Mapping[str, Any]


class Dialect(NamedTuple):
    is_spoken: Callable[[Payload], bool]
    denial: Callable[[str], Payload]
    neutral: Payload | None = None  # Saying nothing leaves the user's own prompt in place.
    tool: str = "tool_name"
    arguments: str = "tool_input"


def _decision(reason: str) -> Payload:
    return {"permissionDecision": "deny", "permissionDecisionReason": reason}


# The first that fits is taken, since Cursor and Copilot also run the hooks in Claude Code's settings.
DIALECTS = {
    "copilot": Dialect(lambda call: "toolName" in call, _decision, tool="toolName", arguments="toolArgs"),
    "cursor": Dialect(
        lambda call: "cursor_version" in call,
        lambda reason: {"permission": "deny", "user_message": reason, "agent_message": reason},
        neutral={"permission": "allow"},  # It has no neutral answer, and may take silence for a denial.
    ),
    "gemini": Dialect(
        lambda call: call.get("hook_event_name") == "BeforeTool", lambda reason: {"decision": "deny", "reason": reason}
    ),
    "claude and codex": Dialect(
        lambda call: call.get("hook_event_name") == "PreToolUse",
        lambda reason: {"hookSpecificOutput": {"hookEventName": "PreToolUse", **_decision(reason)}},
    ),
}
_SHELLS = ("bash", "shell", "run_shell_command", "powershell")
_TOOLS = {
    Verb.READ: ("read", "read_file", "read_many_files", "view", "notebookread"),
    Verb.SEARCH: ("grep", "grep_search", "search_file_content", "rg"),
    Verb.LIST: ("glob",),
    Verb.CHANGE: ("write", "edit", "multiedit", "notebookedit", "write_file", "replace", "create"),
    Verb.REMOVE: ("delete",),
}
_PATH_FIELDS = ("file_path", "notebook_path", "absolute_path", "path", "paths", "dir_path")


def dialect_of(call: Payload) -> Dialect | None:
    return next((dialect for dialect in DIALECTS.values() if dialect.is_spoken(call)), None)


def actions_of(call: Payload, dialect: Dialect) -> Iterator[Action]:
    tool, given = str(call.get(dialect.tool)).lower(), call.get(dialect.arguments)
    if isinstance(given, str):
        given = _arguments_in(given)
    given = given if isinstance(given, dict) else {}
    folder = absolute(os.getcwd(), next(_texts(call, "cwd", "workspace_roots"), "."))
    if tool in _SHELLS:
        from holdout_guard.check.agent.shell import shell_actions

        folder = absolute(folder, next(_texts(given, "dir_path", "working_directory", "workdir"), "."))
        yield from shell_actions(_command_line(given.get("command"), is_powershell=tool == "powershell"), folder)
    elif tool == "apply_patch":
        yield from (action for text in _texts(given, *given) for action in patch_actions(text, folder))
    elif verb := next((verb for verb, names in _TOOLS.items() if tool in names), None):
        paths = [absolute(folder, path) for path in _texts(given, *_PATH_FIELDS)]
        fields = ("glob", "include", "include_pattern", *["pattern"] * (verb is Verb.LIST))
        globs = [glob for text in _texts(given, *fields) for glob in alternatives(text) if not glob.startswith("!")]
        for path in paths or [folder] * (verb in (Verb.SEARCH, Verb.LIST) or bool(globs)):
            if verb is Verb.SEARCH:
                yield from (Action(verb, path, glob) for glob in globs or [""])
            else:
                yield from (Action(verb, absolute(path, glob)) for glob in globs or ["."])


def _arguments_in(text: str) -> Any:
    """JSON, or else a command line. That may start with a brace too."""
    with suppress(ValueError, RecursionError):
        if isinstance(arguments := json.loads(text), dict):
            return arguments
    return {"command": text}


def _command_line(command: Any, *, is_powershell: bool) -> str:
    if isinstance(command, list):
        import shlex

        return shlex.join(map(str, command))
    text = command if isinstance(command, str) else ""
    return text.replace("\\", "/") if is_powershell else text


def _texts(given: Payload, *fields: str) -> Iterator[str]:
    for value in map(given.get, fields):
        yield from (item for item in (value if isinstance(value, list) else [value]) if item and isinstance(item, str))
