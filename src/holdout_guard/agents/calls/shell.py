"""Follows a shell command line as far as its text shows: its folders, its variables, and each command's words."""

import os
from collections.abc import Iterable, Iterator
from itertools import islice, product

from holdout_guard.agents.calls.actions import ToolAction, Verb, absolute
from holdout_guard.agents.calls.commands import UNKNOWN, ShellCommand, root_of
from holdout_guard.agents.calls.file_programs import FindCommand, printed_paths
from holdout_guard.agents.calls.programs import command_actions
from holdout_guard.core.keys import KEY_VARIABLES
from holdout_guard.references.languages.grammars import Tree, parse, text_of
from holdout_guard.references.languages.shell_words import expand_braces, is_redirect, literal_text, name_and_default

_MOST_VALUES = 64  # of one word
_DEEPEST = 6  # shells within shells
_CHANGE_FOLDER = ("cd", "pushd", "popd", "Set-Location")
_MAKE_ARGUMENTS_OF_INPUT = ("xargs", "parallel", "while")


def shell_actions(line: str, folder: str) -> list[ToolAction]:
    """Returns what a command line would do if it were started in this folder."""
    return list(_Shell(folder, {}, []).actions(line))


class _Shell:
    def __init__(
        self, folder: str, variables: dict[str, list[str]], commands: list[ShellCommand], depth: int = 0
    ) -> None:
        self.folder = folder
        self.variables = variables  # the values that each may have
        self.commands = commands  # every one so far, in subshells too
        self._previous_folder = folder
        self._depth = depth

    def subshell(self, folder: str | None = None) -> "_Shell":
        return _Shell(folder or self.folder, dict(self.variables), self.commands, self._depth + 1)

    def actions(self, line: str) -> Iterator[ToolAction]:
        if self._depth < _DEEPEST:
            yield from self._statement(parse(line, "bash"))

    def actions_of_each(self, trees: Iterable[Tree]) -> Iterator[ToolAction]:
        """Yields what each of these statements does. Of a word, that is what the substitutions in it do."""
        for tree in trees:
            yield from self._statement(tree)

    def _statement(self, tree: Tree, feeds: bool = False, input: str = "") -> Iterator[ToolAction]:
        """Yields what one statement does. `feeds` and `input` mean what they do in a `ShellCommand`."""
        match tree.type:
            case "command":
                yield from self._command(tree, feeds, input)
            case "redirected_statement":
                yield from self._redirected(tree, feeds)
            case "variable_assignment":
                yield from self.actions_of_each(tree.named_children)
                name, values = self._assignment(tree)
                self.variables[name] = values
            case "for_statement":
                yield from self._loop(tree)
            case "pipeline":
                yield from self._pipeline(tree, feeds, input)
            case "subshell" | "command_substitution" | "process_substitution":
                yield from self.subshell().actions_of_each(tree.named_children)
            case "file_redirect":
                yield from self._file_redirect(tree)
            case "simple_expansion" | "expansion" if text_of(tree).strip("${}") in KEY_VARIABLES:
                yield ToolAction(Verb.TAKE_KEY, self.folder)
            case "test_command":
                pass
            case "list":
                *earlier, last = _chained(tree)
                for part in earlier:
                    yield from self._statement(part, feeds)
                yield from self._statement(last, feeds, input)
            case _:
                for part in tree.named_children:  # A here-document is for the last command before it.
                    is_last = part.next_named_sibling is None
                    yield from self._statement(part, feeds, input if is_last else "")

    def _loop(self, tree: Tree) -> Iterator[ToolAction]:
        """Follows the body of a `for` once, with all of the variable's values at the same time."""
        items = tree.children_by_field_name("value")
        yield from self.actions_of_each(items)
        self.variables[text_of(tree.child_by_field_name("variable"))] = self._words(items)
        yield from self.actions_of_each(tree.children_by_field_name("body"))

    def _pipeline(self, tree: Tree, feeds: bool, input: str) -> Iterator[ToolAction]:
        stages = tree.named_children
        fed = [index for index, stage in enumerate(stages) if text_of(stage).startswith(_MAKE_ARGUMENTS_OF_INPUT)]
        last_fed = max(fed, default=0)
        for index, stage in enumerate(stages):
            found = ""
            if index > 0 and text_of(stage).startswith("xargs"):
                found = self._found_by(stages[index - 1])
            yield from self._statement(stage, feeds or index < last_fed, found or input)

    def _found_by(self, stage: Tree) -> str:
        """Returns globs for the files that a stage of a pipeline prints, if it is a plain `find`."""
        words = self._words(stage.named_children) if stage.type == "command" else []
        if words and words[0] == "find":
            return " ".join(FindCommand(words).exact_globs())
        return ""

    def _redirected(self, tree: Tree, feeds: bool) -> Iterator[ToolAction]:
        redirects = [part for part in tree.named_children if is_redirect(part)]
        for body in tree.children_by_field_name("body"):
            yield from self._statement(body, feeds, self._input(redirects))
        yield from self.actions_of_each(redirects)

    def _input(self, parts: list[Tree]) -> str:
        """Returns the standard input that the here-documents and here-strings among these parts give."""
        documents, strings = [], []
        for part in parts:
            documents += [text_of(body) for body in part.named_children if body.type == "heredoc_body"]
            if part.type == "herestring_redirect":
                strings += self._words(part.named_children)
        return "\n".join(documents + strings)

    def _file_redirect(self, tree: Tree) -> Iterator[ToolAction]:
        yield from self.actions_of_each(tree.named_children)
        verb = Verb.CHANGE if any(">" in part.type for part in tree.children) else Verb.READ
        if destination := tree.child_by_field_name("destination"):
            for path in self._values(destination):
                yield ToolAction(verb, absolute(self.folder, path))

    def _command(self, tree: Tree, feeds: bool, input: str) -> Iterator[ToolAction]:
        words: list[str] = []
        env = {name: values[0] for name, values in self.variables.items() if values}
        for part in tree.named_children:
            if part.type == "variable_assignment":  # It holds for this command alone.
                yield from self.actions_of_each(part.named_children)
                name, values = self._assignment(part)
                env[name] = values[0] if values else ""
                continue
            yield from self._statement(part)
            if not is_redirect(part):
                words += self._values(part)
        if not words:
            return
        if words[0] in _CHANGE_FOLDER:
            self._change_folder(*words)
            return
        input += self._input(tree.named_children)
        is_piped = tree.prev_sibling is not None and tree.prev_sibling.type in ("|", "|&")
        yield from command_actions(ShellCommand(words, self.folder, env, input, feeds, is_piped), self)

    def _change_folder(self, program: str, *arguments: str) -> None:
        default = "~" if program == "cd" else "-"
        target = next((word for word in arguments if word not in ("-P", "-L", "--")), default)
        folder = self._previous_folder if target == "-" else absolute(self.folder, target)
        self._previous_folder = self.folder
        self.folder = folder

    def _assignment(self, tree: Tree) -> tuple[str, list[str]]:
        name = text_of(tree.child_by_field_name("name"))
        value = tree.child_by_field_name("value")
        return name, self._values(value) if value else [""]

    def _words(self, trees: Iterable[Tree]) -> list[str]:
        return [value for tree in trees for value in self._values(tree)]

    def _values(self, tree: Tree) -> list[str]:
        """Returns the words that one may become. Globs stay as they are, and UNKNOWN is what cannot be told."""
        match tree.type:
            case "string":
                return self._joined(tree, quote_length=1)
            case "concatenation" | "command_name":
                return [word for value in self._joined(tree, quote_length=0) for word in expand_braces(value)]
            case "array":
                return self._words(tree.named_children)
            case "simple_expansion" | "expansion":
                name, default = name_and_default(text_of(tree).strip("${}"))
                return self._variable(name.partition("[")[0]) or [default or UNKNOWN]
            case "command_substitution":
                return self._output(tree)
        return [literal_text(tree.type, text_of(tree))]

    def _joined(self, tree: Tree, quote_length: int) -> list[str]:
        """Returns each way to join the values of a word's parts.

        The grammar leaves some of a string's text, such as its line ends, out of its parts, so that is put back.
        """
        source = tree.text or b""
        choices = []
        done = quote_length
        for part in tree.named_children:
            between = source[done : part.start_byte - tree.start_byte]
            choices += [[between.decode()], self._values(part)]
            done = part.end_byte - tree.start_byte
        choices.append([source[done : len(source) - quote_length].decode(errors="replace")])
        return ["".join(pieces) for pieces in islice(product(*choices), _MOST_VALUES)]

    def _variable(self, name: str) -> list[str]:
        """Returns the values that a variable may have. Of our own environment, only the folders are the agent's too."""
        if name in self.variables:
            return self.variables[name]
        if name == "PWD":
            return [self.folder]
        is_folder = name == "HOME" or name.endswith("_PROJECT_DIR")
        return [os.environ[name]] if is_folder and name in os.environ else []

    def _output(self, substitution: Tree) -> list[str]:
        """Returns the words that `$(...)` gives, going by its first command."""
        command = _first_part(substitution)
        if command.type == "pipeline":
            command = _first_part(command)
        words = self._words(command.named_children)
        if words == ["pwd"]:
            return [self.folder]
        if words == ["git", "rev-parse", "--show-toplevel"]:
            return [root_of(self.folder)]
        if command.type == "command" and words:
            return printed_paths(words)
        return [UNKNOWN]


def _first_part(tree: Tree) -> Tree:
    return next(iter(tree.named_children), tree)


def _chained(tree: Tree) -> list[Tree]:
    """Returns the parts of `a && b || c`. The grammar nests one level for each, and a script may have thousands."""
    later: list[Tree] = []
    while tree.type == "list":
        tree, *rest = tree.named_children
        later += reversed(rest)
    return [tree, *reversed(later)]
