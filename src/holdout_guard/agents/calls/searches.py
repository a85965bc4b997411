"""What grep and its like would print: which files they go through, and which lines they take."""

import re
from collections.abc import Iterator, Sequence

from holdout_guard.agents.calls.actions import ANY_LINE, Sweep, ToolAction, Verb
from holdout_guard.agents.calls.commands import GLOB_OPTIONS, UNKNOWN, Arguments, ShellCommand, parse_arguments
from holdout_guard.core.wording import word_set

SEARCHERS = word_set("grep egrep fgrep zgrep rg ag ack")
_VALUED = word_set(
    "-e -f -m -A -B -C -g -t -T --regexp --file --max-count --glob --iglob --include --type --type-not --context "
    "--after-context --before-context --max-depth --ignore-dir"
)
_NO_LINES = word_set("-l -c -q --files --files-with-matches --files-without-match --count --count-matches --quiet")
_ENDINGS = {"python": "py", "markdown": "md", "text": "txt"}  # ripgrep's other types are mostly named as files end


def search_actions(command: ShellCommand) -> Iterator[ToolAction]:
    arguments = parse_arguments(_letters_apart(command.arguments), _VALUED)
    is_grep = "grep" in command.program
    is_recursive = not is_grep or arguments.has("-r", "-R", "--recursive", "--dereference-recursive")
    patterns, paths = _patterns_and_paths(arguments)
    if not paths and is_recursive and not command.is_piped:
        paths = ["."]
    globs = [glob for glob in arguments.values_of(*GLOB_OPTIONS, "--include") if not glob.startswith("!")]
    types = [glob_of_type(name) for name in arguments.values_of("-t", "--type")]

    sweep = None
    prints_no_lines = arguments.has(*_NO_LINES) or (is_grep and arguments.has("-L"))
    if not prints_no_lines:
        # To ripgrep, a glob overrides the ignore files.
        looks_further = bool(globs) or arguments.has_like("-u|--no-ignore|--unrestricted|--hidden")
        sweep = Sweep(
            patterns=_expressions(command.program, patterns, arguments),
            is_recursive=is_recursive,
            excluded=arguments.excluded_globs(),
            obeys_ignore_files=command.program == "rg" and not looks_further,
        )
    for glob in [*globs, *types] or [""]:
        yield from command.acts_on(Verb.SEARCH, paths, glob, sweep)
    yield from command.acts_on(Verb.READ, arguments.values_of("-f", "--file"))


def glob_of_type(name: str) -> str:
    """Returns a glob for the files of one of ripgrep's types."""
    return f"*.{_ENDINGS.get(name, name)}*"


def _letters_apart(words: Sequence[str]) -> list[str]:
    """Gives each short option a word of its own, so that `-rnA3` becomes `-r -n -A 3`."""
    apart: list[str] = []
    for word in words:
        is_value = bool(apart) and apart[-1] in _VALUED
        if re.match("-[A-Za-z]", word) and not is_value and "--" not in apart:
            apart += _short_options(word)
        else:
            apart.append(word)
    return apart


def _short_options(word: str) -> Iterator[str]:
    letters = iter(word.removeprefix("-"))
    for letter in letters:
        yield f"-{letter}"
        if f"-{letter}" in _VALUED and (value := "".join(letters)):
            yield value


def _patterns_and_paths(arguments: Arguments) -> tuple[list[str], list[str]]:
    """Returns what is sought, and where. The first operand is the pattern, unless an option stands in for it."""
    if arguments.has("-e", "-f", "--regexp", "--file", "--files") or not arguments.operands:
        return arguments.values_of("-e", "--regexp"), arguments.operands
    pattern, *paths = arguments.operands
    return [pattern], paths


def _expressions(program: str, patterns: list[str], arguments: Arguments) -> tuple[str, ...]:
    """Returns a search's patterns in Python's syntax."""
    is_unknown = arguments.has("-f", "--file") or any(UNKNOWN in pattern for pattern in patterns)
    if is_unknown or arguments.has("-v", "--invert-match", "--passthru"):
        return ANY_LINE
    is_fixed = program == "fgrep" or arguments.has("-F", "--fixed-strings")
    is_basic = program in ("grep", "zgrep") and not arguments.has("-E", "-P", "--extended-regexp", "--perl-regexp")
    ignores_case = program == "ag" or arguments.has("-i", "-S", "--ignore-case", "--smart-case")
    flags = "(?i)" if ignores_case else ""
    edge = r"\b" if arguments.has("-w", "--word-regexp") else ""
    expressions = []
    for pattern in patterns:
        for line in pattern.split("\n"):
            expression = re.escape(line) if is_fixed else _translated(line, is_basic=is_basic)
            expressions.append(f"{flags}{edge}(?:{expression}){edge}")
    return tuple(expressions)


def _translated(pattern: str, *, is_basic: bool) -> str:
    """Returns one of grep's patterns in Python's syntax. In the basic syntax, an operator is one with a backslash."""

    def translate(match: re.Match[str]) -> str:
        token = match[0]
        if token in (r"\<", r"\>"):
            return r"\b"
        if is_basic and token[-1] in "(){}|+?":
            return token[-1] if token.startswith("\\") else f"\\{token}"
        return token

    return re.sub(r"(?s)\\.|.", translate, pattern)
