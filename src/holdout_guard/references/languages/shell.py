"""Commands: shell scripts, Makefiles, Dockerfiles, and command lines inside strings."""

import re
from collections.abc import Iterator, Sequence

from holdout_guard.core.wording import word_set
from holdout_guard.references.facts import PROGRAM_NAMES, FileFacts, Import, Value, program_of
from holdout_guard.references.hints import is_printing_command, is_sentence, role_of
from holdout_guard.references.languages.lexer import without_comments
from holdout_guard.references.paths import ELSEWHERE, ROOT, UNKNOWN

_WORD = re.compile(r"""(?:"[^"]*+"|'[^']*+'|[^\s"'|&;<>()`])++|[|&;<>()`]""")
_QUOTES = re.compile(r""""([^"]*+)"|'([^']*+)'""")
_SUBSTITUTION = re.compile(r"\$\(([^()]*+)\)")
_VARIABLE = re.compile(r"\$\{\{[^{}]*+\}\}|\{\{[^{}]*+\}\}|\$\{([^{}]*+)\}|\$(?:env:)?(\w++)|%(\w++)%|%~dp0")
_ASSIGNMENT = re.compile(r"\s*+(?:export |override )?\$?(\w++)\s*+[:?+]?=\s++")
_HEREDOC = re.compile(r"<<-?\s?['\"]?([A-Za-z_]\w*+)")
_LAUNCHERS = word_set("python py node tsx ts-node deno bun bash sh rscript pytest run exec -m torchrun launch cmd")
_LEADERS = word_set("if then else elif do while until ! { run cmd entrypoint exec sudo time env export local")
_ON_FOLDERS = word_set("cd pushd ls cp mv ln tar zip rsync find du copy add workdir")
_INLINE = {"python": "python", "node": "javascript", "rscript": "r"}
_OWN = ("holdout-guard", "holdout_guard")


def read_shell(facts: FileFacts, text: str, line: int, last: int | None) -> None:
    """`last` is the last line of the string that holds the commands, where they are not a file of their own."""
    _Script(facts).read(without_comments(text, "shell") if "#" in text or last is None else text, line, last)


def read_command(facts: FileFacts, words: Sequence[Value]) -> None:
    """A command that is already split into words, as for `subprocess.run`."""
    _Script(facts).command(list(words))


def is_command(words: Sequence[Value]) -> bool:
    if len(words) < 2:
        return False
    return program_of(words[0].text) in (*PROGRAM_NAMES, *_OWN) or any(word.text.startswith("--") for word in words)


class _Script:
    def __init__(self, facts: FileFacts) -> None:
        self.facts = facts
        self.variables: dict[str, str] = {}

    def read(self, text: str, first: int, last: int | None) -> None:
        words: list[Value] = []
        lines = enumerate(text.split("\n"), first)
        for number, line in lines:
            number = number if last is None else min(number, last)
            line = line.rstrip()
            continues = line.endswith(("\\", " `", " ^"))
            if assignment := _ASSIGNMENT.match(line):  # Make and PowerShell allow spaces around the sign
                line = f"{assignment[1]}={line[assignment.end() :]}"
            for word in _WORD.findall(self._expand(line[:-1] if continues else line, number)):
                if word in "|&;<>()`":
                    self.command(words)
                    words = []
                else:
                    words.append(Value(_QUOTES.sub(lambda m: m[1] or m[2] or "", word), number, number))
            if not continues:
                self.command(words)
                words = []
            if heredoc := _HEREDOC.search(line):
                self._heredoc(line, heredoc[1], lines, number + 1)
        self.command(words)

    def _heredoc(self, opener: str, closer: str, lines: Iterator[tuple[int, str]], first: int) -> None:
        body = []
        for _, line in lines:
            if line.strip() == closer:
                break
            body.append(line)
        programs = [program_of(word) for word in opener.split()]
        language = next((_INLINE[name] for name in programs if name in _INLINE), None)
        shown = "cat" in programs and not re.search(r"\||>(?!&)", opener)
        if language:
            self.facts.read_nested("\n".join(body), language, first)
        elif not shown:
            self.facts.read_nested("\n".join(body), "shell", first)

    def _expand(self, line: str, number: int) -> str:
        def substituted(match: re.Match[str]) -> str:
            if match[1].isidentifier():
                return self._lookup(match[1], number)
            self.facts.read_nested(match[1], "shell", number, number)
            return UNKNOWN

        def variable(match: re.Match[str]) -> str:
            name, _, default = (match[1] or match[2] or match[3] or "").partition(":")
            return default[1:] if default[:1] in ("-", "=") and default[1:] else self._lookup(name, number)

        for _ in range(3):
            if "$" in line or "%" in line or "{{" in line:
                line = _SUBSTITUTION.sub(substituted, _VARIABLE.sub(variable, line))
        return line

    def _lookup(self, name: str, line: int) -> str:
        self.facts.symbol(name, line)
        return self.variables.get(name) or self.facts.target.stand_in(name)

    def command(self, words: list[Value]) -> None:
        facts = self.facts
        if words and words[0].text.lower() in ("cmd", "entrypoint", "copy", "run") and words[-1].text.endswith("]"):
            words = [word._replace(text=word.text.strip("[],")) for word in words]
        at = 0
        while at < len(words) and (words[at].text.lower() in _LEADERS or self._assign(words[at])):
            at += 1
        words = words[at:]
        if not words:
            return
        texts = [word.text for word in words]
        program = program_of(texts[0].lstrip("@-+"))
        if program in ("source", "") and texts[0] in ("source", ".") and len(words) > 1:
            facts.imports.append(Import(words[1].line, "path", texts[1], "*", ""))
        elif self._is_sanctioned(texts) or is_sentence(texts) or (is_printing_command(program) and len(words) > 2):
            return
        usual = "message" if is_printing_command(program) else "folder" if program in _ON_FOLDERS else ""
        if program == "for" and len(words) > 3:
            usual = role_of(texts[1])
            self.variables[texts[1]] = next((t for t in texts[3:] if facts.target.as_split(t)), UNKNOWN)
        language = next((_INLINE[name] for name in map(program_of, texts) if name in _INLINE), None)
        role, before = usual, ""
        for word in words:
            key, equals, rest = word.text.partition("=")
            if language and before in ("-c", "-e"):
                self.facts.read_nested(word.text, language, word.line)
            elif equals and " " not in key and "/" not in key:
                self._word(word._replace(text=rest), role_of(key) or usual)
                role = usual
            elif word.text.startswith("-"):
                role = (
                    "exclusion" if word.text in ("-not", "-x") and program != "pytest" else _option(word, role, usual)
                )
            else:
                self._word(word, "command" if before == "-c" else role)
                role = role if role == "split" else usual  # `--splits dev holdout`
            before = word.text

    def _word(self, word: Value, role: str) -> bool:
        text = word.text
        if "://" not in text and ("," in text or ":" in text[2:]) and "{" not in text and " " not in text:
            # Splits lists, volume mounts, Make targets and `git show REV:path`.
            pieces = [word._replace(text=piece) for piece in re.split("[,:]", text)]
            return not text.startswith(":") and any(self.facts.value(piece, role) for piece in pieces)
        return self.facts.value(word._replace(text=text.lstrip("@")), role)

    def _assign(self, word: Value) -> bool:
        name, equals, text = word.text.partition("=")
        if not equals or not name.isidentifier():
            return False
        found = self._word(word._replace(text=text), role_of(name))
        self.variables[name] = ELSEWHERE if found else text if len(text) < 300 and " " not in text else UNKNOWN
        return True

    def _is_sanctioned(self, texts: list[str]) -> bool:
        """Whether the command starts a runner or this tool, whose arguments may then name the set."""
        launched = True
        for text in texts[:8]:
            name = program_of(text.lstrip("@"))
            if name in _OWN or (launched and self.facts.target.is_runner(text, self.facts.folder)):
                return True
            launched = name in _LAUNCHERS or text in (UNKNOWN, ROOT) or (launched and text.startswith("-"))
        return False


def _option(word: Value, before: str, usual: str) -> str:
    """The role of the words that follow an option."""
    if word.text == "-path" and before == "exclusion":
        return before
    return "message" if word.text == "--message" else role_of(word.text) or usual
