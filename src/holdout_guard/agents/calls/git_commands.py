"""What a git command would show, change or skip."""

import os
import re
from collections.abc import Iterator

from holdout_guard.agents.calls.actions import Action, Verb, absolute
from holdout_guard.agents.calls.commands import Command, root_of, split
from holdout_guard.agents.calls.searches import search_actions
from holdout_guard.core.wording import word_set

_RUN_HOOKS = word_set("commit push merge pull rebase am cherry-pick revert")
_SHOW_CONTENT = word_set("show cat-file blame annotate diff difftool archive format-patch")
_NAMES_ONLY = word_set("--stat --numstat --shortstat --name-only --name-status --quiet --no-patch --summary -s")
_VALUED = word_set("-m -F -e -S -G -A -B --message --file --grep --author --source --format --pretty")
_OUR_SETTINGS = r"(?i)core\.hookspath|holdout-guard\.|merge\.holdout-guard|hook\.pre-[\w-]+\.enabled"
_MAY_PRINT_LINES = word_set(
    "show diff log grep whatchanged format-patch range-diff diff-tree diff-index stash reflog difftool"
)


def git_actions(command: Command) -> Iterator[Action]:
    words, settings = list(command.words[1:]), []
    while words and words[0].startswith("-"):
        option, *words = words
        if option in ("-C", "-c") and words:
            value, *words = words
            command = command._replace(folder=absolute(command.folder, value)) if option == "-C" else command
            settings += [value] * (option == "-c")
    name, *words = words or [""]
    # In `-am TEXT`, the last letter takes the value.
    options, others = split(words, {*_VALUED, *(word for word in words if re.fullmatch("-[a-z]+m", word))})
    flags = {flag for flag, _ in options}
    if name in _MAY_PRINT_LINES:
        yield Action(Verb.ASK_GIT, command.folder)
        if "--text" in flags or (name != "stash" and any(re.fullmatch("-[a-z]*a[a-z]*", flag) for flag in flags)):
            present = [word for word in others if os.path.exists(absolute(command.folder, word))]
            paths = words[words.index("--") + 1 :] if "--" in words else present
            yield from command.on(Verb.READ_AS_TEXT, paths or [root_of(command.folder)])
    if name in _RUN_HOOKS and (way := _way_past_hooks(command, name, flags, settings)):
        yield Action(Verb.SKIP_HOOKS, command.folder, way)
    elif name == "config":
        verb = others.pop(0) if others[:1] in (["set"], ["unset"], ["get"]) else ""
        is_change = verb == "unset" or others[1:] or any(flag.startswith(("--unset", "--remove")) for flag in flags)
        if is_change and verb != "get" and others and re.match(_OUR_SETTINGS, f"{others[0]}."):
            yield Action(Verb.SKIP_HOOKS, command.folder, f"a change to {others[0]}")
    elif name == "sparse-checkout" and others[:1] in (["disable"], ["set"], ["init"]):
        yield Action(Verb.UNHIDE, command.folder)
    elif name in ("rm", "mv"):
        yield from command.on(Verb.REMOVE, others[: -1 if name == "mv" else None])
    elif name in ("checkout", "restore"):  # Only taking a file from another commit is a change.
        first = "".join(words[:1])
        is_commit = name == "checkout" and first[:1] != "-" and not os.path.exists(absolute(command.folder, first))
        if (is_commit or flags & {"-s", "--source"}) and "HEAD" not in (*others, *dict(options).values()):
            yield from command.on(Verb.CHANGE, others[is_commit:])
    elif name == "grep" and "--no-index" in flags:  # Outside its index, git is a plain grep.
        yield from search_actions(command._replace(words=["grep", "-r", *words]))
    elif name == "grep":
        yield from command.on(Verb.SEARCH, others["-e" not in flags :])
    elif (name in _SHOW_CONTENT and flags.isdisjoint(_NAMES_ONLY)) or (
        name == "log" and flags & {"-p", "-u", "--patch"}
    ):
        for word in others:
            _, colon, path = word.rpartition(":")
            if colon and not path.startswith(("./", "../")):
                path = f"{root_of(command.folder)}/{path}"
            yield from command.on(Verb.READ, [] if re.match(r":[!^(]", word) else [path])


def _way_past_hooks(command: Command, name: str, flags: set[str], settings: list[str]) -> str | None:
    if any(flag.startswith("--no-veri") and "--no-verify".startswith(flag) for flag in flags):
        return "--no-verify"
    if name == "commit" and any(re.match("-[aeiopqsv]*n", flag) for flag in flags):
        return "-n"
    if any(re.match(_OUR_SETTINGS, setting) for setting in (*settings, command.env.get("GIT_CONFIG_KEY_0", ""))):
        return "a setting for this command"
    if "holdout-guard" in command.env.get("SKIP", "") + command.env.get("PREK_SKIP", ""):
        return "SKIP"
    return next((f"{name}=0" for name in ("HUSKY", "LEFTHOOK") if command.env.get(name) in ("0", "false")), None)
