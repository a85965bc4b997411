"""What grep and its like would print: which files they go through, and which lines they take."""

import re
from collections.abc import Iterator, Sequence

from holdout_guard.agents.calls.actions import Action, Sweep, Verb
from holdout_guard.agents.calls.commands import UNKNOWN, Command, excluded, split
from holdout_guard.core.wording import word_set

SEARCHERS = word_set("grep egrep fgrep zgrep rg ag ack")
_VALUED = word_set(
    "-e -f -m -A -B -C -g -t -T --regexp --file --max-count --glob --iglob --include --type --type-not --context "
    "--after-context --before-context --max-depth --ignore-dir"
)
_NO_LINES = word_set("-l -c -q --files --files-with-matches --files-without-match --count --count-matches --quiet")
_TYPES = {"python": "py", "markdown": "md", "text": "txt"}  # ripgrep's other types are mostly named as their files end


def search_actions(command: Command) -> Iterator[Action]:
    options, others = split(_letters_apart(command.words[1:]), _VALUED)
    names = {name for name, _ in options}
    is_grep = "grep" in command.program
    is_recursive = not is_grep or not names.isdisjoint(("-r", "-R", "--recursive", "--dereference-recursive"))
    patterns = [value for name, value in options if name in ("-e", "--regexp")]
    if names.isdisjoint(("-e", "-f", "--regexp", "--file", "--files")):
        patterns, others = others[:1], others[1:]

    globs = [value for name, value in options if name in ("-g", "--glob", "--iglob", "--include")]
    globs = [glob for glob in globs if not glob.startswith("!")]
    types = [of_type(value) for name, value in options if name in ("-t", "--type")]
    sweep = None
    if names.isdisjoint(_NO_LINES) and not (is_grep and "-L" in names):
        # To ripgrep, a glob overrides the ignore files.
        looks_further = any(name.startswith(("-u", "--no-ignore", "--unrestricted", "--hidden")) for name in names)
        obeys = command.program == "rg" and not globs and not looks_further
        sweep = Sweep(_expressions(command.program, patterns, names), is_recursive, excluded(options), obeys)
    if not others and is_recursive and not command.is_piped:
        others = ["."]
    for glob in [*globs, *types] or [""]:
        yield from command.on(Verb.SEARCH, others, glob, sweep)
    yield from command.on(Verb.READ, [value for name, value in options if name in ("-f", "--file")])


def of_type(name: str) -> str:
    return f"*.{_TYPES.get(name, name)}*"


def _letters_apart(words: Sequence[str]) -> list[str]:
    """`-rnA3` is `-r -n -A 3`."""
    apart: list[str] = []
    for word in words:
        if not re.match("-[A-Za-z]", word) or "--" in apart or (apart and apart[-1] in _VALUED):
            apart.append(word)
            continue
        for place, letter in enumerate(word[1:], 2):
            apart.append(f"-{letter}")
            if apart[-1] in _VALUED:
                apart += filter(None, [word[place:]])
                break
    return apart


def _expressions(program: str, patterns: list[str], flags: set[str]) -> tuple[str, ...]:
    """In Python's syntax. The empty one stands for a search that may take any line."""
    if flags & {"-v", "--invert-match", "-f", "--file", "--passthru"} or any(UNKNOWN in one for one in patterns):
        return ("",)
    is_fixed = program == "fgrep" or bool(flags & {"-F", "--fixed-strings"})
    is_basic = program in ("grep", "zgrep") and not flags & {"-E", "-P", "--extended-regexp", "--perl-regexp"}
    start = "(?i)" if flags & {"-i", "-S", "--ignore-case", "--smart-case"} or program == "ag" else ""
    edge = r"\b" if flags & {"-w", "--word-regexp"} else ""
    lines = (line for pattern in patterns for line in pattern.split("\n"))
    translated = (re.escape(line) if is_fixed else _translated(line, is_basic=is_basic) for line in lines)
    return tuple(f"{start}{edge}(?:{expression}){edge}" for expression in translated)


def _translated(pattern: str, *, is_basic: bool) -> str:
    """In grep's basic syntax, the operators are the ones with a backslash."""

    def one(token: re.Match[str]) -> str:
        if token[0] in (r"\<", r"\>"):
            return r"\b"
        if is_basic and token[0][-1] in "(){}|+?":
            return token[0][1:] or f"\\{token[0]}"
        return token[0]

    return re.sub(r"(?s)\\.|.", one, pattern)
