"""How each agent describes a tool call, and how it wants a denial."""

import json
import os
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from holdout_guard.agents.calls.actions import Action, Sweep, Verb, absolute, alternatives, patch_actions
from holdout_guard.agents.calls.searches import of_type
from holdout_guard.core.wording import word_set

Payload = Mapping[str, Any]


class Dialect(NamedTuple):
    is_spoken: Callable[[Payload], bool]
    denial: Callable[[str], Payload]
    neutral: Payload | None = None  # Saying nothing leaves the user's own prompt in place.
    tool: str = "tool_name"
    arguments: str = "tool_input"
    search_output: str = "content"  # what its `grep` gives unless it is told otherwise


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
    "claude, codex and vs code": Dialect(
        lambda call: call.get("hook_event_name") == "PreToolUse",
        lambda reason: {"hookSpecificOutput": {"hookEventName": "PreToolUse", **_decision(reason)}},
        search_output="files_with_matches",
    ),
}
_SHELLS = ("bash", "shell", "run_shell_command", "powershell", "monitor", "run_in_terminal")
_TOOLS = {
    Verb.READ: word_set("read read_file read_many_files view notebookread"),
    Verb.SEARCH: word_set("grep grep_search search_file_content rg"),
    Verb.LIST: word_set("glob"),
    Verb.CHANGE: word_set(
        "write edit multiedit notebookedit write_file replace create apply_patch str_replace_editor create_file "
        "replace_string_in_file multi_replace_string_in_file insert_edit_into_file edit_notebook_file"
    ),
    Verb.REMOVE: word_set("delete"),
}
_PATH_FIELDS = ("file_path", "filePath", "notebook_path", "absolute_path", "path", "paths", "dir_path")
_GLOB_FIELDS = ("glob", "include", "include_pattern", "includePattern")
_WITHIN_A_PATH = r"(?<=[\w.:*-])\\(?=[\w.*-])"  # a backslash


def dialect_of(call: Payload) -> Dialect | None:
    return next((dialect for dialect in DIALECTS.values() if dialect.is_spoken(call)), None)


def actions_of(call: Payload, dialect: Dialect) -> Iterator[Action]:
    tool, given = str(call.get(dialect.tool)).lower(), call.get(dialect.arguments)
    if isinstance(given, str):
        given = _arguments_in(given)
    given = given if isinstance(given, dict) else {}
    folder = absolute(os.getcwd(), next(_texts(call, "cwd", "workspace_roots"), "."))
    verb = next((verb for verb, names in _TOOLS.items() if tool in names), None)
    if tool == "str_replace_editor" and given.get("command") == "view":
        verb = Verb.READ
    if tool in _SHELLS:
        from holdout_guard.agents.calls.shell import shell_actions

        folder = absolute(folder, next(_texts(given, "dir_path", "working_directory", "workdir"), "."))
        for line in _command_lines(given.get("command"), is_powershell=tool == "powershell"):
            yield from shell_actions(line, folder)
    elif verb:
        yield from _on_files(dialect, verb, tool, given, folder)


def _on_files(dialect: Dialect, verb: Verb, tool: str, given: Payload, folder: str) -> Iterator[Action]:
    replacements = given.get("replacements")
    parts = (
        [given, *(part for part in replacements if isinstance(part, dict))]
        if isinstance(replacements, list)
        else [given]
    )
    names = [name for part in parts for name in _texts(part, *_PATH_FIELDS)]
    # Gemini drops a leading @ after the hook has seen the path.
    paths = [absolute(folder, form) for name in names for form in (name, name.lstrip("@").replace("\\", "/"))]
    fields = (*_GLOB_FIELDS, "pattern") if verb is Verb.LIST else _GLOB_FIELDS
    globs = [glob for text in _texts(given, *fields) for glob in alternatives(text) if not glob.startswith("!")]
    if verb is Verb.CHANGE and not paths:  # Copilot calls a patch an `Edit` under Claude Code's settings.
        yield from (action for text in _texts(given, *given) for action in patch_actions(text, folder))
    elif verb is Verb.SEARCH:
        yield from _searches(dialect, tool, given, paths or [folder], globs)
    elif paths or globs or verb is Verb.LIST:
        sweep = Sweep(is_recursive=tool == "read_many_files") if verb is Verb.READ else None
        yield from (
            Action(verb, absolute(path, glob), "", sweep) for path in paths or [folder] for glob in globs or ["."]
        )
    if tool == "replace" and given.get("old_string") and not any(map(os.path.exists, paths)):
        # Gemini then takes the one file whose path ends as given.
        endings = (name.lstrip("@") for name in names if not os.path.isabs(name))
        yield from (Action(verb, absolute(folder, f"**/*{end}" if "/" in end else f"**/{end}")) for end in endings)


def _searches(dialect: Dialect, tool: str, given: Payload, paths: list[str], globs: list[str]) -> Iterator[Action]:
    pattern = next(_texts(given, "pattern", "query"), "")
    if given.get("isRegexp") is False or given.get("fixed_strings"):
        pattern = re.escape(pattern)
    # Gemini may fall back to a plain grep. The others use ripgrep, for which a glob overrides the ignore files.
    is_ripgrep = tool in ("grep", "rg") or "query" in given
    obeys = is_ripgrep and not globs and not given.get("includeIgnoredFiles")
    negated = tuple(text[1:] for text in _texts(given, *_GLOB_FIELDS) if text.startswith("!"))
    sweep = Sweep((f"(?i){pattern}",), excluded=negated, obeys_ignore_files=obeys)
    lists_files = given.get("output_mode", dialect.search_output if tool == "grep" else "content") != "content"
    for path in paths:
        for glob in [*globs, *map(of_type, _texts(given, "type"))] or [""]:
            place, detail = (absolute(path, glob), "") if os.path.isabs(glob) else (path, glob)
            yield Action(Verb.SEARCH, place, detail, None if lists_files else sweep)


def _arguments_in(text: str) -> Any:
    """JSON, or else a command line. That may start with a brace too."""
    with suppress(ValueError, RecursionError):
        if isinstance(arguments := json.loads(text), dict):
            return arguments
    return {"command": text}


def _command_lines(command: Any, *, is_powershell: bool) -> list[str]:
    """On Windows any agent's shell may be PowerShell, so a line with backslashes is read in both ways."""
    if isinstance(command, list):
        import shlex

        return [shlex.join(map(str, command))]
    text = command if isinstance(command, str) else ""
    if is_powershell:
        return [text.replace("\\", "/")]
    return list(dict.fromkeys([text, re.sub(_WITHIN_A_PATH, "/", text)]))


def _texts(given: Payload, *fields: str) -> Iterator[str]:
    for value in map(given.get, fields):
        yield from (item for item in (value if isinstance(value, list) else [value]) if item and isinstance(item, str))
