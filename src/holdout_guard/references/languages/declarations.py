"""Imports and top-level definitions, read from tokens."""

from holdout_guard.core.wording import word_set
from holdout_guard.references.facts import FileFacts, Import
from holdout_guard.references.languages.lexer import Token, unquoted

_LONGEST = 600  # tokens in one import statement
_DEFINING = word_set("const let var function class enum fn static struct impl func type def interface")
_MODIFIERS = word_set("export pub async declare abstract unsafe mut ref * ( ) crate")
_STARTING = word_set("import export from use mod require source")


class Declarations:
    def __init__(self, facts: FileFacts, language: str, stream: list[Token], text: str) -> None:
        self.facts, self.language, self.stream, self.text = facts, language, stream, text

    def owners_from(self, at: int) -> tuple[str, ...] | None:
        """The names defined by the top-level statement that starts here; None if none starts here."""
        token = self.stream[at]
        in_margin = token.start == 0 or self.text[token.start - 1] == "\n"
        if token.kind != "name" or not (in_margin or (self.stream[at - 1].text == ";" and self.language != "python")):
            return None
        ahead = [token for token in self.stream[at : at + 24] if token.text not in _MODIFIERS]
        first, second, third, *_ = [*(token.text for token in ahead), "", "", ""]
        if first == "default":
            return ("default", third) if second in _DEFINING else ("default",)
        if first == "module.exports":
            return ("default", "module.exports")
        if first.startswith(("exports.", "module.exports.")):
            return (first.rpartition(".")[2],)
        if first in _DEFINING:
            if second in ("{", "["):
                names = [token.text for token in ahead[2:]]
                return tuple(name for name in names[: names.index("=") if "=" in names else 0] if name.isidentifier())
            if self.language == "go" and self.stream[at + 1].text == "(":
                return (third,) if first == "func" else self._go_block(at)
            return () if first == "interface" or (first == "type" and self.language != "go") else (second,)
        return (first.partition(".")[0],) if second in ("=", "<-", ":") or first.endswith(".push") else ()

    def _go_block(self, at: int) -> tuple[str, ...]:
        """Records each name of a `const ( ... )` block as defined by its own line."""
        for index in range(at + 2, min(at + _LONGEST, len(self.stream) - 1)):
            token = self.stream[index]
            if token.text == ")" and self.stream[index - 1].kind == "newline":
                break
            if token.kind == "name" and self.stream[index - 1].kind == "newline":
                self.facts.line_owners[token.line] = token.text
        return ()

    def read_import(self, at: int) -> int | None:
        """If an import starts here, note it and give the place of the token after it."""
        word = self.stream[at].text
        if word not in _STARTING or self.stream[at - 1].text == ".":
            return None
        if word in ("require", "import", "source") and self.stream[at + 1].text == "(" and self.language != "go":
            return self._call(at)
        match self.language, word:
            case "javascript", "import" | "export":
                return self._javascript(at)
            case "python", "import" | "from":
                return self._python(at)
            case "rust", "use" | "mod":
                return self._rust(at)
            case "go", "import":
                return self._go(at)
        return None

    def _note(self, token: Token, module: str, name: str | None, alias: str) -> None:
        language = "path" if self.language == "r" else self.language
        self.facts.imports.append(Import(token.line, language, module, name, alias))
        self.facts.symbol(name or "", token.line)

    def _until(self, at: int, *stops: str) -> tuple[list[Token], int]:
        """The tokens before the first stop, or before the next import, and the place of that stop."""
        end = at
        while end < min(at + _LONGEST, len(self.stream) - 2):
            token = self.stream[end]
            if token.text in stops or token.kind in stops or token.text in ("import", "export", "use"):
                break
            end += 1
        return [token for token in self.stream[at:end] if token.kind != "newline"], end

    def _call(self, at: int) -> int | None:
        if self.stream[at + 2].kind != "string" or self.stream[at + 3].text not in (")", ","):
            return None
        token, module = self.stream[at], unquoted(self.stream[at + 2].text)
        if "${" in module:
            return None
        before = [token for token in self.stream[max(0, at - 60) : at] if token.text not in ("await", "\n")]
        texts = ["", "", *(token.text for token in before)]
        if self.language == "r":
            self._note(token, module, "*", "")
        elif self.stream[at + 4].text == "." and self.stream[at + 5].text != "then":
            self._note(token, module, self.stream[at + 5].text.partition(".")[0], "".join(self.facts.owners[:1]))
        elif texts[-2:] == ["}", "="] and "{" in texts:
            opener = max(index for index, token in enumerate(before) if token.text == "{")
            for name, alias in _pairs(before[opener + 1 : -2]):
                self._note(name, module, name.text, alias)
        else:
            self._note(token, module, None, texts[-2] if texts[-1] == "=" else "")
        return at + 4 if self.stream[at + 3].text == ")" else None

    def _javascript(self, at: int) -> int | None:
        keyword = self.stream[at]
        if keyword.text == "export" and self.stream[at + 1].text not in ("{", "*"):
            return None
        clause, end = self._until(at + 1, "string", ";", "=", "(")
        texts = [token.text for token in clause]
        if self.stream[end].kind != "string" or texts[-1:] not in ([], ["from"]):
            if keyword.text == "export" and "}" in texts:
                for name, alias in _pairs(clause[1 : texts.index("}")]):
                    self.facts.users[name.text].add(alias)
            return None
        module = unquoted(self.stream[end].text)
        if not clause:
            self._note(keyword, module, None, "")
        elif texts[0] != "type":
            if texts[0] not in ("{", "*"):
                self._note(keyword, module, "default", texts[0])
            if "*" in texts:
                self._note(keyword, module, *((None, texts[-2]) if "as" in texts else ("*", "")))
            if "{" in texts:
                for name, alias in _pairs(clause[texts.index("{") + 1 : -2]):
                    self._note(name, module, name.text, alias)
        return end + 1

    def _python(self, at: int) -> int | None:
        clause, end = self._until(at + 1, "newline", ";")
        if self.stream[at].text == "import":
            for name, alias in _pairs(clause):
                self._note(name, name.text, None, alias)
            return end
        if self.stream[end].text != "import":
            return None
        names, end = self._until(end + 1, *(")" if self.stream[end + 1].text == "(" else ("newline", ";")))
        for name, alias in _pairs(names):
            self._note(name, "".join(token.text for token in clause), name.text, alias)
        return end + (self.stream[end].text == ")")

    def _rust(self, at: int) -> int | None:
        if self.stream[at].text == "mod":
            if self.stream[at + 2].text == ";":
                self._note(self.stream[at], self.stream[at + 1].text, None, self.stream[at + 1].text)
            return None
        clause, end = self._until(at + 1, ";")
        prefixes, last = [""], ""
        for index, token in enumerate(clause):
            if token.text == "{":
                prefixes.append(f"{prefixes[-1]}{last}::")
            elif token.text == "}" and len(prefixes) > 1:
                prefixes.pop()
            elif token.text == "*":
                self._note(token, (prefixes[-1] + last).strip(":"), "*", "")
            elif token.kind == "name" and "as" not in (token.text, clause[index - 1].text):
                last, following = token.text, [token.text for token in clause[index + 1 : index + 3]]
                module, _, name = (prefixes[-1] + last).removesuffix("::self").rpartition("::")
                if following[:1] != [":"]:
                    self._note(token, module, name, following[-1] if following[:1] == ["as"] else name)
        return end

    def _go(self, at: int) -> int:
        clause, end = self._until(at + 1, ")" if self.stream[at + 1].text == "(" else "newline")
        for before, token in zip([self.stream[at], *clause], clause, strict=False):
            if token.kind == "string":
                module = unquoted(token.text)
                named = before.kind == "name" and before.text != "import"
                self._note(token, module, None, before.text if named else module.rpartition("/")[2])
        return end + (self.stream[end].text == ")")


def _pairs(clause: list[Token]) -> list[tuple[Token, str]]:
    """`a, b as c, d: e` as each name with what it is called here. TypeScript's types hold no value."""
    items: list[list[Token]] = [[]]
    for token in clause:
        if token.text == ",":
            items.append([])
        elif token.kind == "name" or token.text == "*":
            items[-1].append(token)
    return [(item[0], item[-1].text) for item in items if item and (item[0].text != "type" or len(item) == 1)]
