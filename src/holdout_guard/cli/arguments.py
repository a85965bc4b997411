"""Parsing, and the arguments that several commands share."""

import os
from argparse import ArgumentParser, Namespace, RawDescriptionHelpFormatter
from types import ModuleType

from holdout_guard.core.errors import UsageError
from holdout_guard.core.keys import HOW_TO_GIVE
from holdout_guard.git.repository import Repository


def parse(name: str, module: ModuleType, words: list[str]) -> Namespace:
    # An abbreviation would stop working when an option is added.
    parser = ArgumentParser(f"holdout-guard {name}", allow_abbrev=False, formatter_class=RawDescriptionHelpFormatter)
    parser.description = module.__doc__
    if hasattr(module, "configure"):
        module.configure(parser)
    if parser.get_default("command") is None:
        return parser.parse_intermixed_args(words)
    # The command starts another one, whose words follow `--` and are not ours to parse.
    split = words.index("--") if "--" in words else len(words)
    arguments = parser.parse_intermixed_args(words[:split])
    arguments.command = words[split + 1 :]
    return arguments


def add_set(parser: ArgumentParser) -> None:
    parser.add_argument("set", nargs="?", metavar="SET", help="the set's name; not needed where there is one")


def add_sets(parser: ArgumentParser) -> None:
    """For a command that takes every set unless it is given one."""
    parser.add_argument("set", nargs="?", metavar="SET", help="the set's name; default: every set")


def add_identity(parser: ArgumentParser) -> None:
    about = f"a file with the key to an encrypted set; repeatable; or {HOW_TO_GIVE}"
    parser.add_argument("--identity", action="append", default=[], metavar="FILE", help=about)


def add_reason(parser: ArgumentParser, about: str = "why; it goes into the log") -> None:
    parser.add_argument("--reason", metavar="TEXT", help=about)


def add_format(parser: ArgumentParser, *others: str, default: str = "text") -> None:
    parser.add_argument("--format", choices=("text", "json", *others), default=default, help=f"default: {default}")


def add_source(parser: ArgumentParser) -> None:
    about = "the git repository from which the workflow installs this tool; default: where this copy came from"
    parser.add_argument("--source", metavar="URL[@REV]", help=about)


def from_root(repository: Repository, path: str) -> str:
    """Turns a path that the user typed into one from the repository's root."""
    folder, name = os.path.split(os.path.abspath(path.replace("\\", "/")))
    relative = os.path.relpath(os.path.join(os.path.realpath(folder), name), repository.root).replace(os.sep, "/")
    if relative == "." or relative.split("/")[0] == "..":
        raise UsageError(f"{path} must be a file or folder inside {repository.root}")
    return relative


def add_repo(parser: ArgumentParser) -> None:
    parser.add_argument("--repo", metavar="OWNER/NAME", help="on GitHub; default: that of the remote `origin`")
