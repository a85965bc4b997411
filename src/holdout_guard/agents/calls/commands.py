"""One command of a shell line, and how its words divide into options and paths."""

import os
import re
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple, Protocol

from holdout_guard.agents.calls.actions import Action, Sweep, Verb, absolute, alternatives

UNKNOWN = "\ufffd"  # stands in a word for what its text does not show
_EXCLUDING = re.compile(r"-{1,2}[\w-]*(exclude|ignore|omit|skip)[\w-]*")


class Command(NamedTuple):
    words: Sequence[str]
    folder: str
    env: dict[str, str]  # what the line itself has set
    text: str  # its standard input, where the line gives that
    feeds: bool  # whether what it prints becomes another command's arguments
    is_piped: bool = False  # whether another command's output is its input

    @property
    def program(self) -> str:
        return re.sub(r"(?<=[a-z])[\d.]+$", "", self.words[0].rpartition("/")[2].lower().removesuffix(".exe"))

    def on(self, verb: Verb, paths: Sequence[str], detail: str = "", sweep: Sweep | None = None) -> Iterator[Action]:
        return (Action(verb, absolute(self.folder, path), detail, sweep) for path in paths if path and "\n" not in path)


class Shell(Protocol):
    variables: dict[str, list[str]]
    commands: list[Command]

    def inner(self, folder: str | None = None) -> "Shell": ...

    def actions(self, line: str) -> Iterator[Action]: ...


def root_of(folder: str) -> str:
    while not os.path.exists(f"{folder}/.git") and (above := os.path.dirname(folder)) != folder:
        folder = above
    return folder


def split(words: Sequence[str], valued: Collection[str] = ()) -> tuple[list[tuple[str, str]], list[str]]:
    """The options with their values, and the other words."""
    options: list[tuple[str, str]] = []
    others: list[str] = []
    for word in (rest := iter(words)):
        name, equals, value = word.partition("=")
        if word == "--":
            others += rest
        elif word.startswith("-") and word != "-":
            takes_next = not equals and (name in valued or (_EXCLUDING.fullmatch(name) and "exclude" in name))
            options.append((name, next(rest, "") if takes_next else value))
        else:
            others.append(word)
    return options, others


def excluded(options: Sequence[tuple[str, str]]) -> tuple[str, ...]:
    """The globs that a command is told to stay away from."""
    named = [value for name, value in options if "exclude" in name or name == "--ignore-dir"]
    negated = [value[1:] for name, value in options if name in ("-g", "--glob", "--iglob") and value.startswith("!")]
    return tuple(glob for value in (*named, *negated) for glob in alternatives(value) if glob)


def paths_in(words: Sequence[str]) -> list[str]:
    """Each word that may be a path, alone or after a name, unless it says what to stay away from."""
    kept = (word for before, word in zip(["", *words], words, strict=False) if not _EXCLUDING.fullmatch(before))
    named = (word.partition("=") for word in kept if not _EXCLUDING.match(word))
    return [re.sub("^@|^file://", "", value or name) for name, _, value in named if value or not name.startswith("-")]
