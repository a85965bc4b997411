"""What the words of a command are: its script, its options' values, and the paths that it is told to leave out."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from holdout_guard.references import budget, tools
from holdout_guard.references.evaluation.settings import POSITIONAL, Keys
from holdout_guard.references.hints import Role, role_of
from holdout_guard.references.languages.command_lines import inline_language, program_of
from holdout_guard.references.paths import UNKNOWN

_OWN = ("holdout-guard", "holdout_guard")
_ASSIGNMENT = re.compile(r"[-+]*+([\w.-]++)=")
_FLAG = re.compile(r"--[a-z]")


class Argument(NamedTuple):
    place: int
    prefix: int  # the length of `--key=`, where the word starts so
    keys: Keys
    role: Role
    language: str | None = None  # of inline code, as after `python -c`


def is_command(words: Sequence[str]) -> bool:
    """Whether a list or a string that nothing is seen to run reads as a command all the same."""
    if len(words) < 2:
        return False
    first = words[0]
    is_program = tools.interprets(program_of(first)) and (not first[:1].isupper() or first == "Rscript")
    return is_program or first in _OWN or first.endswith((".py", ".sh")) or any(map(_FLAG.match, words[:3]))


def is_own(words: Sequence[str]) -> bool:
    return any(program_of(word) in _OWN for word in words[:8])


def script_of(words: Sequence[str], find: Callable[[str], str | None]) -> tuple[int, str | None]:
    """The place and the file of the repository's own script that the command starts, if it starts one."""
    is_launched = True
    for index, word in enumerate(words[:12]):
        if is_launched and not word.startswith("-") and (script := find(word)):
            return index, script
        goes_on = word.startswith("-") or word.isdigit() or _ASSIGNMENT.match(word)
        is_launched = tools.launches(program_of(word)) or word.endswith(UNKNOWN) or bool(is_launched and goes_on)
    return -1, None


def arguments(words: Sequence[str], *, is_piped: bool) -> Iterator[Argument]:
    programs = list(map(program_of, words))
    first = next((name for word, name in zip(words, programs, strict=True) if not _ASSIGNMENT.match(word)), "")
    if tools.prints(first):
        usual = Role.PLAIN if is_piped else Role.INERT
    else:
        usual = Role.FOLDER if tools.takes_folders(first) else Role.PLAIN
    keys, role, before = POSITIONAL, usual, ""
    for index, word in enumerate(words):
        budget.current().spend()
        assignment = _ASSIGNMENT.match(word) if usual is not Role.INERT else None
        if before in ("-c", "-e") and " " in word:
            yield Argument(index, 0, keys, role, inline_language(words[:index]) or "bash")
        elif assignment:
            own = _role(programs[:index], assignment[1], usual)
            yield Argument(index, assignment.end(), tuple(assignment[1].split(".")), own)
            keys, role = POSITIONAL, usual
        elif word.startswith("-") and usual is not Role.INERT:
            if not (word == "-path" and before == "-not"):
                keys, role = (word,) if word.strip("-") else POSITIONAL, _role(programs[:index], word, usual)
        else:
            yield Argument(index, 0, keys, role)
            role = role if role is Role.SPLIT else usual  # `--splits dev holdout`
        before = word


def _role(programs: Sequence[str], option: str, usual: Role) -> Role:
    if tools.option_excludes(programs, option):
        return Role.INERT
    return usual if (role := role_of(option)) is Role.PLAIN else role


def pieces(word: str) -> list[str]:
    """Splits lists, volume mounts, Make's targets and `git show REV:path`."""
    if "://" in word or "{" in word or " " in word or not ("," in word or ":" in word[2:]):
        return [word.lstrip("@")]
    return [] if word.startswith(":") else re.split("[,:]", word)
