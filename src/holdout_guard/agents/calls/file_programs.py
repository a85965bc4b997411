"""What a program does with the paths that it is given. One that is not listed here is taken to read them.

Names are spelled as `ShellCommand.program` gives them, without final digits.
"""

import os
import re
from collections.abc import Iterator, Sequence
from itertools import pairwise, takewhile

from holdout_guard.agents.calls.actions import Sweep, ToolAction, Verb, absolute
from holdout_guard.agents.calls.commands import UNKNOWN, Arguments, ShellCommand, parse_arguments, paths_in
from holdout_guard.agents.calls.searches import SEARCHERS, search_actions
from holdout_guard.core.wording import word_set

_NAMES_ONLY = word_set(
    "ls dir stat du df tree wc file test [ echo printf true false : basename dirname realpath readlink which "
    "sha256sum sha1sum md5sum shasum cksum mkdir export unset read gh get-childitem test-path write-host write-output"
)
_CODE_CHECKERS = word_set("ruff mypy pyright flake pylint black isort eslint tsc shellcheck")  # They open no data.
_HARNESSES = word_set("pytest inspect promptfoo lm_eval lm-eval torchrun accelerate papermill source .")
_DATABASES = word_set("sqlite duckdb psql clickhouse")  # A path may be any word of a query.
_LISTERS = word_set("ls echo printf find fd realpath")  # They print paths.
_SCRIPTED = word_set("sed awk gawk jq yq")  # Their first operand is a script.
_SHOWERS = word_set(  # They print or copy what they read.
    "cat tac head tail less more bat nl cut sort uniq shuf paste column fold rev tr tee strings od xxd hexdump base "
    "zcat diff cp rsync scp tar zip dd git find csvlook get-content type"
).union(SEARCHERS, _SCRIPTED)
_TAKE_FOLDERS = word_set("cp rsync scp tar zip")
_COPIERS = word_set("cp rsync scp install ln copy-item")
_MOVERS = word_set("mv move-item")
_REMOVERS = word_set("rm rmdir unlink shred trash remove-item del")
_CHANGERS = word_set("tee truncate chmod chown sponge set-content add-content clear-content out-file")


def file_actions(command: ShellCommand) -> Iterator[ToolAction]:
    program = command.program
    arguments = parse_arguments(command.arguments, ("-e", "-f") if program in _SCRIPTED else ())
    sweep = None
    if program in _SHOWERS:
        sweep = Sweep(is_recursive=program in _TAKE_FOLDERS, excluded=arguments.excluded_globs())

    if program in SEARCHERS:
        yield from search_actions(command)
    elif program in _SCRIPTED:
        yield from _scripted(command, arguments, sweep)
    elif program in _COPIERS or program in _MOVERS:
        yield from _copy_or_move(command, arguments.operands, sweep)
    elif program in _REMOVERS:
        yield from command.acts_on(Verb.REMOVE, arguments.operands)
    elif program in _CHANGERS:
        yield from command.acts_on(Verb.CHANGE, arguments.operands)
    elif program in _DATABASES:
        queries = " ".join([*command.arguments, command.input])
        yield from command.acts_on(Verb.READ, re.findall(r"[\w*./~-]*[./][\w*./-]+", queries))
    elif _may_lead_to_content(command):
        yield from _reader(command, sweep)


def only_shows_or_lists(program: str) -> bool:
    """Says whether a program can do no more with a file than to print, copy or name it."""
    return program in _SHOWERS or program in _NAMES_ONLY or program == "json_tool"


def _scripted(command: ShellCommand, arguments: Arguments, sweep: Sweep | None) -> Iterator[ToolAction]:
    has_script_in_option = command.program not in ("jq", "yq") and arguments.has("-e", "-f")
    files = arguments.operands if has_script_in_option else arguments.operands[1:]
    if command.program != "jq" and arguments.has_like("-[a-zA-Z]*i|--in-?place"):
        return command.acts_on(Verb.CHANGE, files)
    return command.acts_on(Verb.READ, files, sweep=sweep)


def _copy_or_move(command: ShellCommand, operands: list[str], sweep: Sweep | None) -> Iterator[ToolAction]:
    if not operands:
        return
    *sources, target = operands
    if command.program in _MOVERS:
        yield from command.acts_on(Verb.REMOVE, sources)
    yield from command.acts_on(Verb.READ, sources, sweep=sweep)
    if os.path.isdir(absolute(command.folder, target)):
        yield from command.acts_on(Verb.CHANGE, [f"{target}/{os.path.basename(source)}" for source in sources])
    else:
        yield from command.acts_on(Verb.CHANGE, [target])


def _may_lead_to_content(command: ShellCommand) -> bool:
    """Says whether a command may open the files that it names, or hands their names to one that may."""
    if command.feeds and command.program in _LISTERS:
        return True
    return command.program not in _NAMES_ONLY and command.program not in _CODE_CHECKERS


def _reader(command: ShellCommand, sweep: Sweep | None) -> Iterator[ToolAction]:
    outputs_of_dd = [word.removeprefix("of=") for word in command.arguments if word.startswith("of=")]
    yield from command.acts_on(Verb.CHANGE, outputs_of_dd)
    paths = paths_in(command.arguments)
    if command.program in _HARNESSES:  # They name a task as FILE@TASK or FILE::TEST.
        yield from command.acts_on(Verb.START, [path.partition("@")[0].partition("::")[0] for path in paths])
    yield from command.acts_on(Verb.READ, paths, sweep=sweep)


def printed_paths(words: Sequence[str]) -> list[str]:
    """Returns the paths that `$(...)` gives, where the command in it lists some."""
    if words[0] == "find":
        return FindCommand(words).globs()
    if words[0] in _LISTERS:
        return parse_arguments(words[1:]).operands
    return [UNKNOWN]


class FindCommand:
    """The words of a `find`, which chooses files by tests, and may remove them or hand them to another program."""

    def __init__(self, words: Sequence[str]) -> None:
        self._words = list(words[1:])
        self.roots = list(takewhile(lambda word: not word.startswith(("-", "(", "!")), self._words)) or ["."]
        self.name = next(self._values_of("-name", "-iname"), "")
        self._started = set(self._values_of("-exec", "-execdir", "-ok"))

    def _values_of(self, *options: str) -> Iterator[str]:
        return (value for option, value in pairwise(self._words) if option in options)

    @property
    def removes(self) -> bool:
        return "-delete" in self._words or not self._started.isdisjoint(_REMOVERS | _MOVERS)

    @property
    def may_open(self) -> bool:
        """Whether it starts a program that does more with a file than to name it."""
        return not self._started <= _NAMES_ONLY

    def globs(self) -> list[str]:
        """Returns globs for all that it may find, going by its roots and its name alone."""
        return [f"{root}/**/{self.name or '*'}" for root in self.roots]

    def removed_globs(self) -> list[str]:
        """Returns globs for what it would remove. There are none if a test narrows that in a way that no glob can."""
        if any(test in self._words for test in ("-empty", "-path", "-regex")):
            return []
        return self.globs()

    def exact_globs(self) -> list[str]:
        """Returns globs for the files that it finds. There are none if it has a test that could leave some out."""
        before_exec = takewhile(lambda word: word != "-exec", self._words)
        tests = {word for word in before_exec if word.startswith(("-", "!"))}
        if not tests <= {"-type", "-name", "-print", "-print0"} or "d" in self._values_of("-type"):
            return []
        return self.globs()

    def executed(self) -> list[str]:
        """Returns the command that `-exec` runs, with the files in the place of `{}`, if they are known."""
        found = self.exact_globs()
        if "-exec" not in self._words or not found:
            return []
        executed = []
        for word in self._words[self._words.index("-exec") + 1 :]:
            if word in (";", "+"):
                break
            executed += found if word == "{}" else [word]
        return executed
