"""What a command does with the paths that it is given. A program that is not listed here is taken to read them."""

import os
import re
from collections.abc import Iterator, Sequence
from itertools import pairwise, takewhile

from holdout_guard.agents.calls.actions import Action, Sweep, Verb, absolute, patch_actions
from holdout_guard.agents.calls.commands import UNKNOWN, Command, Shell, excluded, paths_in, root_of, split
from holdout_guard.agents.calls.git_commands import git_actions
from holdout_guard.agents.calls.searches import SEARCHERS, search_actions
from holdout_guard.core.keys import KEY_VARIABLES
from holdout_guard.core.wording import word_set

# `Command.program` drops final digits, so `sqlite` here is `sqlite3`, `flake` is `flake8` and `base` is `base64`.

# Each starts the command that follows. With it are those of its options that take a value.
_WRAPPERS = {
    **dict.fromkeys(word_set("time nohup command exec builtin stdbuf setsid npx uvx"), ()),
    "env": ("-u",),
    "sudo": ("-u", "-g"),
    "nice": ("-n",),
    "timeout": ("-s", "-k"),
    "watch": ("-n",),
    "xargs": ("-n", "-I", "-P", "-d", "-L"),
}
_RUN_WRAPPERS = word_set("uv poetry pipx pipenv pdm hatch pixi conda mamba micromamba coverage")
_RUN_OPTIONS = word_set("--with --python --extra --group --project --env-file --spec -n -p -e")
_SHELLS = word_set("sh bash zsh dash ksh")
_INTERPRETERS = word_set("python pypy ipython node deno bun tsx ts-node rscript r ruby perl julia php")
_HARNESSES = word_set("pytest inspect promptfoo lm_eval lm-eval torchrun accelerate papermill source .")
_NAMES_ONLY = word_set(
    "ls dir stat du df tree wc file test [ echo printf true false : basename dirname realpath readlink which "
    "sha256sum sha1sum md5sum shasum cksum mkdir export unset read gh get-childitem test-path write-host write-output"
)
_CODE_CHECKERS = word_set("ruff mypy pyright flake pylint black isort eslint tsc shellcheck")  # They open no data.
_DATABASES = word_set("sqlite duckdb psql clickhouse")  # A path may be any word of a query.
_LISTERS = word_set("ls echo printf find fd realpath")
_SCRIPTED = word_set("sed awk gawk jq yq")  # Their first word is a script.
_SHOWERS = {*SEARCHERS, *_SCRIPTED} | word_set(
    "cat tac head tail less more bat nl cut sort uniq shuf paste column fold rev tr tee strings od xxd hexdump base "
    "zcat diff cp rsync scp tar zip dd git find csvlook get-content type"
)
_TAKE_FOLDERS = word_set("cp rsync scp tar zip")
_REMOVERS = word_set("rm rmdir unlink shred trash mv remove-item del move-item")
_CHANGERS = word_set("tee truncate chmod chown sponge set-content add-content clear-content out-file")
_COPIERS = word_set("cp rsync scp install ln copy-item")
_DECISIONS = word_set("unhide encrypt decrypt thaw")
_LOG_DECISIONS = word_set("attest burn retire result")


def named_in_output(words: Sequence[str]) -> list[str]:
    """The paths that `$(…)` gives, where it lists some."""
    if words[0] == "find":
        return [f"{root}/**/{_found_name(words) or '*'}" for root in _find_roots(words)]
    return split(words[1:])[1] if words[0] in _LISTERS else [UNKNOWN]


def actions(command: Command, shell: Shell) -> Iterator[Action]:
    if not (command := _unwrapped(command)).words:
        return
    program, words = command.program, command.words[1:]
    if "/" in command.words[0]:
        yield from command.on(Verb.START, command.words[:1])
    if program in ("holdout-guard", "holdout_guard"):
        yield from _holdout_guard(command, shell)
    elif program in _SHELLS or program == "eval":
        yield from _inner_shell(command, shell)
    elif program in _INTERPRETERS:
        yield from _interpreter(command, shell)
    else:
        shell.commands.append(command)
        if program == "git":
            yield from git_actions(command)
        elif program == "find":
            yield from _find(command, shell)
        elif program == "apply_patch":
            yield from patch_actions("\n".join([*words, command.text]), command.folder)
        elif "uninstall" in words and (program in ("pre-commit", "prek", "lefthook") or "holdout-guard" in words):
            yield Action(Verb.SKIP_HOOKS, command.folder, f"{program} uninstall")
        elif program == "printenv" and any(name in words for name in KEY_VARIABLES):
            yield Action(Verb.TAKE_KEY, command.folder)
        else:
            yield from _on_files(command)


def _unwrapped(command: Command) -> Command:
    while command.words:
        words, program = list(command.words[1:]), command.program
        if program in _RUN_WRAPPERS and words[:1] == ["run"]:
            words, valued = words[1:], _RUN_OPTIONS
        elif program in _WRAPPERS and (program, *words[:1]) != ("command", "-v"):
            valued = frozenset(_WRAPPERS[program])
        else:
            break
        while words and (found := re.fullmatch(r"(?s)-(?!m$).*|(\w+)=(.*)|[\d.]+[smhd]?", words[0])):
            command = command._replace(env=command.env | ({found[1]: found[2]} if found[1] else {}))
            words = words[2 if words[0] in valued else 1 :]
        is_python = words[:1] == ["-m"] or "".join(words[:1]).endswith(".py")
        given = command.text.split() if program == "xargs" and words else []
        command = command._replace(words=["python"] * is_python + words + given)
    return command


def _on_files(command: Command) -> Iterator[Action]:
    program, words = command.program, command.words[1:]
    options, others = split(words, ("-e", "-f") if program in _SCRIPTED else ())
    names = [name for name, _ in options]
    sweep = Sweep(is_recursive=program in _TAKE_FOLDERS, excluded=excluded(options)) if program in _SHOWERS else None
    if program in SEARCHERS:
        yield from search_actions(command)
    elif program in _SCRIPTED:
        files = others[{"-e", "-f"}.isdisjoint(names) or program in ("jq", "yq") :]
        in_place = program != "jq" and any(re.match("-[a-zA-Z]*i|--in-?place", name) for name in names)
        yield from command.on(Verb.CHANGE, files) if in_place else command.on(Verb.READ, files, sweep=sweep)
    elif program in _REMOVERS or program in _COPIERS:
        *sources, target = others or [""]
        if program in _REMOVERS:
            yield from command.on(Verb.REMOVE, sources if program in ("mv", "move-item") else others)
        if program in _COPIERS or program in ("mv", "move-item"):
            yield from command.on(Verb.READ, sources, sweep=sweep)
            inside = [f"{target}/{os.path.basename(source)}" for source in sources]
            yield from command.on(Verb.CHANGE, inside if os.path.isdir(absolute(command.folder, target)) else [target])
    elif program in _CHANGERS:
        yield from command.on(Verb.CHANGE, others)
    elif program in _DATABASES:
        yield from command.on(Verb.READ, re.findall(r"[\w*./~-]*[./][\w*./-]+", " ".join([*words, command.text])))
    elif program not in _NAMES_ONLY | _CODE_CHECKERS or (command.feeds and program in _LISTERS):
        yield from command.on(Verb.CHANGE, [word[3:] for word in words if word.startswith("of=")])
        paths = paths_in(words)
        if program in _HARNESSES:
            yield from command.on(Verb.START, [path.partition("@")[0].partition("::")[0] for path in paths])
        yield from command.on(Verb.READ, paths, sweep=sweep)


def _find_roots(words: Sequence[str]) -> list[str]:
    end = next((place for place, word in enumerate(words) if word.startswith(("-", "(", "!"))), len(words))
    return list(words[1:end]) or ["."]


def _found_name(words: Sequence[str]) -> str:
    return next((name for option, name in pairwise(words) if option in ("-name", "-iname")), "")


def _find(command: Command, shell: Shell) -> Iterator[Action]:
    words = command.words
    started = {name for option, name in pairwise(words) if option in ("-exec", "-execdir", "-ok")}
    if "-delete" in words or started & _REMOVERS:
        if not any(word in words for word in ("-empty", "-path", "-regex")):
            yield from command.on(Verb.REMOVE, named_in_output(["find", *words[1:]]))
    elif command.feeds or started - _NAMES_ONLY:
        yield from command.on(Verb.SEARCH, _find_roots(words), _found_name(words))
        if "-exec" in words and (found := plainly_found(words)):
            inner = takewhile(lambda word: word not in (";", "+"), words[list(words).index("-exec") + 1 :])
            given = [one for word in inner for one in (found if word == "{}" else [word])]
            yield from actions(command._replace(words=given), shell)


def plainly_found(words: Sequence[str]) -> list[str]:
    """The files that a `find` gives, as globs. There are none if it has a test that could leave some of them out."""
    tests = [word for word in takewhile(lambda word: word != "-exec", words[1:]) if word.startswith(("-", "!"))]
    is_plain = set(tests) <= {"-type", "-name", "-print", "-print0"} and ("-type", "d") not in pairwise(words)
    return named_in_output(["find", *words[1:]]) if words[0] == "find" and is_plain else []


def _inner_shell(command: Command, shell: Shell) -> Iterator[Action]:
    options, others = split(command.words[1:], ("-o",))
    inner = shell.inner(command.folder)
    inner.variables |= {name: [value] for name, value in command.env.items() if name not in inner.variables}
    if command.program == "eval":
        yield from inner.actions(" ".join(command.words[1:]))
    elif any(re.fullmatch("-[a-z]*c[a-z]*", name) for name, _ in options) or not others:
        yield from inner.actions(others[0] if others else command.text)
    elif ("-n", "") not in options:
        shell.commands.append(command)
        yield from (*command.on(Verb.START, others[:1]), *command.on(Verb.READ, paths_in(others[1:])))


def _interpreter(command: Command, shell: Shell) -> Iterator[Action]:
    words = list(command.words[1:])
    while words and re.fullmatch(r"run|-(?![a-zA-Z]*[cem]$|-eval$|p$).+", words[0]):
        words = words[2 if words[0] in ("-W", "-X") else 1 :]
    first, *rest = words or ["-"]
    if re.fullmatch("-[a-zA-Z]*m", first) and rest:
        module = rest[0].replace(".", "/")
        yield from command.on(Verb.START, [f"{module}.py", f"{module}/__main__.py"])
        yield from actions(command._replace(words=[rest[0].replace(".", "_"), *rest[1:]]), shell)
        return
    if first.startswith("-"):
        code, rest = (command.text, rest) if first == "-" else ("".join(rest[:1]), rest[1:])
        command = command._replace(text=code)
        yield from _inline_code(command)
    else:
        command = command._replace(text="")
        yield from command.on(Verb.START, [first])
    shell.commands.append(command)
    in_place = command.program == "perl" and any(re.match("-[a-z]*i", word) for word in command.words)
    yield from command.on(Verb.CHANGE if in_place else Verb.READ, paths_in(rest))


def _inline_code(command: Command) -> Iterator[Action]:
    """Its strings may be paths, alone or joined, and it may import the set's loader."""
    code = command.text
    for run in re.finditer(r"""(?:(["'])[^"'\n]*\1\)?(?:\s*[,/]\s*)?)+""", code):
        parts = re.findall(r"""["']([^"'\n]*)["']""", run[0])[:8]
        paths = ["/".join(parts[start:end]) for start in range(len(parts)) for end in range(start + 1, len(parts) + 1)]
        before, after = code[max(0, run.start() - 20) : run.start()], code[run.end() : run.end() + 20]
        is_written = (
            re.search(r"(remove|unlink|writeFile)\w*\($", before)
            or re.match(r"\.(write_|unlink)", after)
            or (before.endswith("open(") and re.fullmatch(r"[wa]b?\+?", parts[-1]))
        )
        is_folder = (path for path in paths if "/" not in path and "." not in path)  # a word, more likely
        yield from command.on(Verb.CHANGE if is_written else Verb.READ, sorted({*paths} - {*is_folder}))
    for package, names, module in re.findall(r"\bfrom ([\w.]+) import ([\w, ]+)|\bimport ([\w.]+)", code):
        modules = [module] if module else [package, *(f"{package}.{name}" for name in re.findall(r"\w+", names))]
        yield from command.on(Verb.IMPORT, [f"{name.replace('.', '/')}.py" for name in modules])


def _holdout_guard(command: Command, shell: Shell) -> Iterator[Action]:
    words = list(command.words[1:])
    own = words[: words.index("--")] if "--" in words else words
    name, *others = split(own, ("--reason", "--subject", "--read", "--result"))[1] or [""]
    if "--help" in own or "-h" in own:
        return
    if name in _DECISIONS or (name == "log" and (verbs := _LOG_DECISIONS.intersection(others))):
        yield Action(Verb.DECIDE, command.folder, f"log {min(verbs)}" if name == "log" else name)
    elif name == "uninstall":
        yield Action(Verb.SKIP_HOOKS, command.folder, "holdout-guard uninstall")
    elif name == "run" and "--dry-run" not in own and words[len(own) + 1 :]:
        inner, known = shell.inner(command.folder), len(shell.commands)
        inner.variables["HOLDOUT_GUARD_DATA"] = [root_of(command.folder)]
        found = list(actions(command._replace(words=words[len(own) + 1 :]), inner))
        only_shows = not any(map(_may_score, shell.commands[known:]))
        for action in found:
            if action.verb in (Verb.READ, Verb.SEARCH) and only_shows:
                yield action._replace(verb=Verb.SHOW_IN_RUN)
            elif action.verb not in (Verb.READ, Verb.SEARCH, Verb.IMPORT, Verb.START):
                yield action


def _may_score(command: Command) -> bool:
    if command.program in _INTERPRETERS and command.text:
        return bool(re.search(r"(?i)score|correct|accura|eval\w*\(|HOLDOUT_GUARD_RESULT", command.text))
    return command.program not in _SHOWERS | _NAMES_ONLY | {"json_tool"} or bool(
        re.search(r'"(score|correct)\W', " ".join(command.words))
    )
