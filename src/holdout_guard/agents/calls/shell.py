"""Follows a shell command line as far as its text shows: its folders, its variables, and each command's words."""

import os
import re
from collections.abc import Iterator
from itertools import islice, product

from holdout_guard.agents.calls import programs
from holdout_guard.agents.calls.actions import Action, Verb, absolute, alternatives
from holdout_guard.agents.calls.commands import UNKNOWN, Command, root_of
from holdout_guard.core.keys import KEY_VARIABLES
from holdout_guard.references.languages.grammars import Tree, parse, text_of

_MOST_VALUES = 64  # of one word
_DEEPEST = 6  # shells within shells


def shell_actions(line: str, folder: str) -> list[Action]:
    return list(Shell(folder).actions(line))


def _chained(tree: Tree) -> list[Tree]:
    """The parts of `a && b || c`. The grammar nests one level for each, and a script may have thousands."""
    later: list[Tree] = []
    while tree.type == "list":
        tree, *rest = tree.named_children
        later += reversed(rest)
    return [tree, *reversed(later)]


class Shell:
    def __init__(self, folder: str, variables: dict[str, list[str]] | None = None, depth: int = 0) -> None:
        self.folder, self.variables, self._depth = folder, dict(variables or {}), depth
        self.commands: list[Command] = []  # every one so far, in inner shells too
        self._previous = folder

    def inner(self, folder: str | None = None) -> "Shell":
        shell = Shell(folder or self.folder, self.variables, self._depth + 1)
        shell.commands = self.commands
        return shell

    def actions(self, line: str) -> Iterator[Action]:
        return self._statement(parse(line, "bash")) if self._depth < _DEEPEST else iter(())

    def _statement(self, tree: Tree, feeds: bool = False, text: str = "") -> Iterator[Action]:
        """`feeds` says that the output becomes another command's arguments, and `text` is the standard input."""
        match tree.type:
            case "command":
                yield from self._command(tree, feeds, text)
            case "redirected_statement":
                yield from self._redirected(tree, feeds)
            case "variable_assignment":
                yield from self._within(tree)
                self.variables.update([self._assignment(tree)])
            case "for_statement":
                over = tree.children_by_field_name("value")
                yield from (action for part in over for action in self._within(part))
                values = [value for part in over for value in self._values(part)]
                self.variables[text_of(tree.child_by_field_name("variable"))] = values
                yield from (action for body in tree.children_by_field_name("body") for action in self._statement(body))
            case "pipeline":
                parts = tree.named_children
                for place, part in enumerate(parts):
                    is_fed = any(re.match(r"xargs|parallel|while", text_of(later)) for later in parts[place + 1 :])
                    listed = self._found_by(parts[place - 1]) if place and text_of(part).startswith("xargs") else ""
                    yield from self._statement(part, feeds or is_fed, listed or text)
            case "subshell" | "command_substitution" | "process_substitution":
                yield from self.inner().parts(tree)
            case "file_redirect":
                yield from self._redirect(tree)
            case "simple_expansion" | "expansion" if text_of(tree).strip("${}") in KEY_VARIABLES:
                yield Action(Verb.TAKE_KEY, self.folder)
            case "test_command":
                pass
            case "list":
                *earlier, last = _chained(tree)
                yield from (action for part in earlier for action in self._statement(part, feeds))
                yield from self._statement(last, feeds, text)
            case _:
                for part in tree.named_children:  # A here-document is for the last command before it.
                    yield from self._statement(part, feeds, text if part.next_named_sibling is None else "")

    def _found_by(self, tree: Tree) -> str:
        words = [value for part in tree.named_children for value in self._values(part)]
        return " ".join(programs.plainly_found(words)) if tree.type == "command" and words else ""

    def _within(self, word: Tree) -> Iterator[Action]:
        """What the substitutions in a word do."""
        return self._statement(word) if word.type != "variable_assignment" else self.parts(word)

    def parts(self, tree: Tree) -> Iterator[Action]:
        return (action for part in tree.named_children for action in self._statement(part))

    def _redirected(self, tree: Tree, feeds: bool) -> Iterator[Action]:
        redirects = [part for part in tree.named_children if part.type.endswith("_redirect")]
        for body in tree.children_by_field_name("body"):
            yield from self._statement(body, feeds, self._input(redirects))
        yield from (action for redirect in redirects for action in self._statement(redirect))

    def _input(self, redirects: list[Tree]) -> str:
        texts = [text_of(part) for r in redirects for part in r.named_children if part.type == "heredoc_body"]
        strings = (part for r in redirects if r.type == "herestring_redirect" for part in r.named_children)
        return "\n".join([*texts, *(value for part in strings for value in self._values(part))])

    def _redirect(self, tree: Tree) -> Iterator[Action]:
        yield from self.parts(tree)
        verb = Verb.CHANGE if any(">" in part.type for part in tree.children) else Verb.READ
        for target in tree.children_by_field_name("destination")[:1]:
            yield from (Action(verb, absolute(self.folder, value)) for value in self._values(target))

    def _command(self, tree: Tree, feeds: bool, text: str) -> Iterator[Action]:
        words: list[str] = []
        env = {name: values[0] for name, values in self.variables.items() if values}
        for part in tree.named_children:
            yield from self._within(part)
            if part.type == "variable_assignment":
                name, values = self._assignment(part)
                env[name] = "".join(values[:1])
            elif not part.type.endswith("_redirect"):
                words += self._values(part)
        if words[:1] in (["cd"], ["pushd"], ["popd"], ["Set-Location"]):
            target = next(
                (word for word in words[1:] if word not in ("-P", "-L", "--")), "~" if words[0] == "cd" else "-"
            )
            self.folder, self._previous = (
                self._previous if target == "-" else absolute(self.folder, target),
                self.folder,
            )
        elif words:
            text += self._input(tree.named_children)
            is_piped = tree.prev_sibling is not None and tree.prev_sibling.type in ("|", "|&")
            yield from programs.actions(Command(words, self.folder, env, text, feeds, is_piped), self)

    def _assignment(self, tree: Tree) -> tuple[str, list[str]]:
        value = tree.child_by_field_name("value")
        return text_of(tree.child_by_field_name("name")), self._values(value) if value else [""]

    def _values(self, tree: Tree) -> list[str]:
        """The words that it may become. Globs stay as they are, and UNKNOWN stands for what cannot be told."""
        text = text_of(tree)
        match tree.type:
            case "raw_string" | "ansi_c_string":
                return [text.lstrip("$")[1:-1]]
            case "string":
                return self._joined(tree, 1)
            case "concatenation" | "command_name":
                return [word for value in self._joined(tree, 0) for word in alternatives(value)]
            case "array":
                return [value for part in tree.named_children for value in self._values(part)]
            case "simple_expansion" | "expansion":
                name, _, default = text.strip("${}").partition(":-")
                return self._variable(name.partition("[")[0]) or [default or UNKNOWN]
            case "command_substitution":
                return self._output(tree)
            case "string_content":
                return [re.sub(r'\\(["$`\\])', r"\1", text)]
        return [re.sub(r"(?s)\\(.)", r"\1", text)]

    def _joined(self, tree: Tree, quote: int) -> list[str]:
        """The grammar leaves some of a string's text, such as its line ends, out of its parts."""
        raw, at, parts = tree.text or b"", quote, []
        for part in tree.named_children:
            parts += [[raw[at : part.start_byte - tree.start_byte].decode()], self._values(part)]
            at = part.end_byte - tree.start_byte
        parts.append([raw[at : len(raw) - quote].decode(errors="replace")])
        return list(map("".join, islice(product(*parts), _MOST_VALUES)))

    def _variable(self, name: str) -> list[str]:
        if name in self.variables or name == "PWD":
            return self.variables.get(name, [self.folder])
        is_place = name == "HOME" or name.endswith("_PROJECT_DIR")
        return [os.environ[name]] if is_place and name in os.environ else []

    def _output(self, tree: Tree) -> list[str]:
        first = next(iter(tree.named_children), tree)
        command = next(iter(first.named_children), first) if first.type == "pipeline" else first
        words = [value for part in command.named_children for value in self._values(part)]
        if words == ["pwd"]:
            return [self.folder]
        if words == ["git", "rev-parse", "--show-toplevel"]:
            return [root_of(self.folder)]
        return programs.named_in_output(words) if command.type == "command" and words else [UNKNOWN]
