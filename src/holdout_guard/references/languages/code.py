"""JavaScript, TypeScript, Rust, Go, R and their like, and Python that does not parse: expressions from tokens."""

import re

from holdout_guard.core.wording import word_set
from holdout_guard.references.facts import FileFacts, Value
from holdout_guard.references.hints import role_of
from holdout_guard.references.languages.calls import COMPARING, JOINING, KEEPING, filled, role_of_call
from holdout_guard.references.languages.declarations import Declarations
from holdout_guard.references.languages.lexer import Token, tokens, unquoted
from holdout_guard.references.languages.shell import is_command, read_command
from holdout_guard.references.paths import ELSEWHERE, ROOT, UNKNOWN

_BINDING = word_set("= : <- :=")
_DECLARING = word_set("const let var static mut val")
_EQUALITY = word_set("== === != !==")
_FORMATTING = word_set("format Sprintf sprintf")
_CONCATENATING = word_set("paste0 concat str_c glue")
_PATHS = word_set("file.path fs.path Paths.get Path.of Path.new PathBuf.from")
_FIELD = re.compile(r"[$#]?\{([^{},]*+)\}")
_END = Token("mark", ";", 0, 0)


class _Group:
    """What has been read since a bracket opened."""

    def __init__(self, opener: str, function: str = "", role: str = "", receiver: Value | None = None) -> None:
        self.opener, self.function, self.role, self.receiver = opener, function, role, receiver
        self.items: list[tuple[str, Value]] = []  # finished values, with their keys
        self.parts: list[Value] = []  # the value being joined
        self.glue: str | None = None  # set once an operator promises another part
        self.key = ""
        self.declared = ""


def read_code(facts: FileFacts, text: str, language: str, line: int = 1) -> None:
    _Reader(facts, language).read([token for token in tokens(text, language, line) if token.kind != "comment"], text)


class _Reader:
    def __init__(self, facts: FileFacts, language: str) -> None:
        self.facts, self.language = facts, language
        self.groups = [_Group("{")]
        here, file = f"{ROOT}/{facts.folder}", f"{ROOT}/{facts.path}"
        self.variables = {"__dirname": here, "import.meta.dirname": here, "import.meta.url": file, "__filename": file}

    def read(self, stream: list[Token], text: str) -> None:
        declarations = Declarations(self.facts, self.language, stream, text)
        at = 0
        stream += [_END, _END]
        while at < len(stream) - 2:
            token, group = stream[at], self.groups[-1]
            if token.kind == "name" and (after := declarations.read_import(at)):
                self._finish(group)
                at = after
                continue
            if len(self.groups) == 1 and (owners := declarations.owners_from(at)) is not None:
                self._finish(group)
                self.facts.owners = owners if not self.facts.depth else self.facts.owners
            at += self._step(token, stream[at - 1], stream[at + 1], stream[at + 2])
        while len(self.groups) > 1:
            self._close(0)
        self._finish(self.groups[0])

    def _step(self, token: Token, before: Token, after: Token, then: Token) -> int:
        """Take in a token; give the number of tokens used."""
        group, text, line = self.groups[-1], token.text, token.line
        if token.kind == "string":
            self._operand(Value(self._string(token), line, line + text.count("\n")))
            if after.text == ":" and group.opener == "{" and before.text != "?":
                self._finish(group)
                group.key = unquoted(text)
                return 2
        elif token.kind == "name":
            return self._name(token, before, after, then)
        elif token.kind == "newline":
            waiting = group.glue is not None or (group.key and not group.parts) or after.text in (".", "+", "/")
            if not waiting and group.opener == "{":
                self._finish(group)
        elif text in ("+", "/") and group.parts:
            group.glue = text.strip("+")
        elif text in ("(", "[", "{"):
            indexes = text == "[" and before.text not in ("in", "of", "!", "return") and before.kind == "name"
            role = "" if indexes else role_of(group.key) or (role_of_call(group.function) if text == "[" else "")
            self.groups.append(_Group(text, "[]" if indexes else "", role))
        elif text in (")", "]", "}"):
            self._close(line)
        elif text in _EQUALITY:
            group.key = ""
            self._finish(group, passive=True)
            group.key = "=="
        elif text not in (".", "&", "!", "\\"):
            self._finish(group, keep_key=text in ("?", ":", "||", "??", "="))
        return 1

    def _name(self, token: Token, before: Token, after: Token, then: Token) -> int:
        group, line = self.groups[-1], token.line
        name = token.text.replace("::", ".").replace("?.", ".")
        if before.text in _DECLARING:
            group.declared = name
        if (after.text in _BINDING and before.text != "?") or after.text in ("of", "in"):
            self._finish(group)
            group.key = group.declared or name
            if after.text != ":":
                group.declared = ""
            self.facts.symbol(name, line)
            return 2
        self.facts.use(name, line)
        macro = after.text == "!" and then.text == "("
        if after.text != "(" and not macro:
            if before.text != "." and name not in ("new", "await"):
                self._operand(Value(self._variable(name), line, line))
            return 1
        receiver = None
        if before.text == "." and group.parts:
            receiver, group.glue = group.parts.pop(), "" if group.parts else None
        elif "." in name and (self.language == "rust" or name.rpartition(".")[0] in self.variables):
            receiver = Value(self._variable(name.rpartition(".")[0]), line, line)
        self.groups.append(_Group("(", name, role_of_call(name), receiver))
        return 3 if macro else 2

    def _variable(self, name: str) -> str:
        return self.variables.get(name) or self.facts.target.stand_in(name)

    def _string(self, token: Token) -> str:
        def field(match: re.Match[str]) -> str:
            for name in re.findall(r"[A-Za-z_][\w.]*+", match[1]) if token.text[0] in "`f" else ():
                self.facts.use(name, token.line)
            if "(" in match[1] and token.text[0] == "`":
                for inner in re.findall(r"""["']([^"']++)["']""", match[1]):
                    self.facts.value(Value(inner, token.line, token.line))
            return self._variable(match[1]) if match[1] else match[0]

        text = unquoted(token.text)
        return _FIELD.sub(field, text) if "{" in text else text

    def _operand(self, value: Value) -> None:
        group = self.groups[-1]
        if group.glue is None:
            self._finish(group, keep_key=True)
        group.parts.append(value._replace(text=(group.glue or "") + value.text))
        group.glue = None

    def _finish(self, group: _Group, *, keep_key: bool = False, passive: bool = False) -> None:
        if group.parts:
            value = _joined(group.parts, "")
            if group.opener != "{" and not passive and group.key != "==":
                group.items.append((group.key, value))
            else:
                role = role_of(group.key) if group.key else group.role
                before, self.facts.passive = self.facts.passive, passive or group.key == "=="
                found = self.facts.value(value, role)
                self.facts.passive = before
                if group.key and len(value.text) < 300 and value.text != UNKNOWN:
                    self.variables[group.key] = ELSEWHERE if found else value.text
        group.parts, group.glue = [], None
        if not keep_key:
            group.key = ""

    def _close(self, line: int) -> None:
        group = self.groups[-1]
        self._finish(group)
        if len(self.groups) == 1:
            return
        self.groups.pop()
        built = self._built(group)
        if built is None:
            self._arguments(group)
            built = Value(self.facts.target.stand_in(group.function), line, line)
        if group.opener != "{":
            self._operand(built)

    def _built(self, group: _Group) -> Value | None:
        """The value of a group that only builds a string."""
        function, name = group.function, group.function.rpartition(".")[2]
        values = [value for key, value in group.items if not key]
        start = [group.receiver] if group.receiver else []
        if not values:
            return group.receiver if name in KEEPING or name in ("join", "iter", "collect") else None
        if group.opener == "[":
            return None
        if name == "join" and start and [value.text for value in values] == ["/"]:
            return start[0]
        if function in _PATHS or (name in JOINING and not start) or name == "resolve":
            return _joined(values if len(values) > 1 else [values[0]._replace(text=_as_path(values[0].text))], "/")
        if start and (name in JOINING or (name == "push" and self.language == "rust")):
            joined = _joined([*start, *values], "/")
            if name == "push" and len(joined.text) < 300:
                self.variables[function.rpartition(".")[0]] = joined.text
            return joined
        if name == "URL" and len(values) == 2:
            return _joined([values[1], values[0]._replace(text=f"../{values[0].text}")], "/")
        if name in ("dirname", "Dir"):
            return values[0]._replace(text=f"{values[0].text}/..")
        if name in _CONCATENATING or name == "paste":
            glue = next((value.text for key, value in group.items if key == "sep"), " " if name == "paste" else "")
            return _joined(values, glue)
        if name in _FORMATTING:
            template, *rest = [*start, *values]
            for value in rest:
                self.facts.value(value)
            return template._replace(text=filled(template.text, [value.text for value in rest]))
        if len(group.items) == 1 and (name in KEEPING or function in ("", "String.from")):
            return values[0]
        return None

    def _arguments(self, group: _Group) -> None:
        facts, name = self.facts, group.function.rpartition(".")[2]
        values = [value for _, value in group.items]
        if group.receiver:
            facts.value(group.receiver)
        if group.function.startswith("holdout_guard."):
            return
        if is_command(values) and name not in ("option", "add_argument"):
            read_command(facts, values)
            return
        role = group.role or (role_of(self.groups[-1].key) if name == "c" else "")
        if values and name in ("option", "add_argument", "String", "getenv", "default_value", "unwrap_or"):
            role = role_of(values[0].text.partition(" <")[0]) or role_of(self.groups[-1].key)
        if group.opener == "[" and group.function != "[]" and len(values) > 1:
            spelled = _joined(values, "/")
            if any(name in spelled.text.lower() for name in facts.target.splits) and role != "exclusion":
                facts.hit(spelled.line, spelled.end, facts.target.as_path(f"{ROOT}/{spelled.text}", ""))
        before, facts.passive = facts.passive, name in COMPARING
        for key, value in group.items:
            found = facts.value(value, role_of(key) if key and key != "default" else role)
            if key and not found and len(value.text) < 300 and value.text != UNKNOWN:
                self.variables.setdefault(key, value.text)
        facts.passive = before


def _as_path(text: str) -> str:
    return text if "/" in text or not text[:1].isalnum() else f"./{text}"


def _joined(values: list[Value], glue: str) -> Value:
    text = glue.join(value.text for value in values)
    # Deep nesting would copy the text once for each level; no path is this long.
    return Value(text[:20_000] if len(values) > 1 else text, values[0].line, max(value.end for value in values))
