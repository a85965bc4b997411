"""Decides whether a tool call is denied, and words the reason. It stops an eager agent, and not a determined one."""

import os
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from typing import TYPE_CHECKING

from holdout_guard.agents.calls.actions import Action, Verb
from holdout_guard.core.keys import IDENTITY_VARIABLE
from holdout_guard.core.paths import PathSet, fixed_part, glob_matches, is_glob, join
from holdout_guard.core.policy import POLICY_FILE, HeldOutSet
from holdout_guard.core.wording import printable

if TYPE_CHECKING:
    from holdout_guard.agents.calls.places import Project

_ASK = "If it must be done, stop and ask a person to do it."
_KEY = f"The key to an encrypted held-out set is not for you to read. `holdout-guard run` uses it by itself. {_ASK}"
_OF_THE_FOLDER = {
    Verb.SKIP_HOOKS: "The git hooks keep the held-out set honest, and {} would get around them. "
    f"If a hook has blocked you, do what its message says. {_ASK}",
    Verb.DECIDE: f"`holdout-guard {{}}` is a decision about the held-out set that a person must make. {_ASK}",
    Verb.UNHIDE: f"This would bring a hidden held-out set back into the work tree. {_ASK}",
    Verb.TAKE_KEY: _KEY,
}


def denial(actions: Iterable[Action]) -> str | None:
    projects: dict[str, Project] = {}
    identity = os.path.realpath(os.path.expanduser(os.environ.get(IDENTITY_VARIABLE, "")))
    with ExitStack() as resources:
        for action in dict.fromkeys(actions):
            if len(action.path) > 4096 or "\0" in action.path:
                continue
            if action.verb is Verb.READ and os.path.realpath(action.path) == identity and os.path.isfile(identity):
                return f"holdout-guard: {_KEY}"
            for root, path in _in_projects(action.path):
                if root not in projects:
                    projects[root] = _opened(root, resources)
                for spelling in dict.fromkeys([path, projects[root].as_on_disk(path)]):
                    if reason := _reason(projects[root], action._replace(path=spelling)):
                        return printable(f"holdout-guard: {reason}")
    return None


def _opened(root: str, resources: ExitStack) -> "Project":
    from holdout_guard.agents.calls.places import Project

    return Project(root, resources)


def _in_projects(path: str) -> list[tuple[str, str]]:
    """Each root with the path from it. A link may lead into the set, or out of it, as DVC's lead into its cache."""
    folder, name = os.path.split(path)
    places = (os.path.normpath(path), os.path.join(os.path.realpath(folder), name), os.path.realpath(path))
    found = (
        (os.path.realpath(root), place[len(root) :].replace(os.sep, "/").strip("/"))
        for place in dict.fromkeys(places)
        for root in _guarded_roots(place)
    )
    return list(dict.fromkeys(found))


def _guarded_roots(place: str) -> Iterator[str]:
    while True:
        if os.path.isfile(os.path.join(place, POLICY_FILE)) and os.path.exists(os.path.join(place, ".git")):
            yield place
        if place == (place := os.path.dirname(place)):
            return


def _reason(project: "Project", action: Action) -> str | None:
    verb, path, detail, _ = action
    if verb is Verb.ASK_GIT:
        project.keep_cases_out_of_patches()
        return None
    if verb is Verb.UNHIDE and not project.is_hiding:
        return None
    if verb in _OF_THE_FOLDER:
        return _OF_THE_FOLDER[verb].format(detail)
    if verb in (Verb.CHANGE, Verb.REMOVE):
        file = project.guarded_in(path, recursive=verb is Verb.REMOVE)
        return file and f"{file} is part of a held-out set or of its guard, and is not for you to change. {_ASK}"
    for held_out in project.policy.sets.values():
        if (fact := _exposure(project, held_out, action)) and project.is_live(held_out):
            run = f'{project.policy.command("run", held_out)} --reason "..." -- COMMAND'
            return (
                f'{fact} the held-out set "{held_out.name}". Its score is fair only while no choice is made with its '
                f"help, so do not look at its cases or results in any other way. Work with the dev set. If you were "
                f"asked for the held-out score, start the script that scores it with: {run}"
            )
    return None


def _exposure(project: "Project", held_out: HeldOutSet, action: Action) -> str | None:
    verb, path, detail, sweep = action
    if verb in (Verb.START, Verb.IMPORT):
        return _unlogged_start(project, held_out, action)
    if detail and project.disk.size(path) is None:
        path = join(path, detail.lstrip("/") if "/" in detail else f"**/{detail}")
    is_everything = not path or (verb is not Verb.READ and not path.strip("*/"))
    if is_everything and verb is not Verb.READ_AS_TEXT and not (sweep and verb is not Verb.READ):
        return None  # To list or to copy the whole project is ordinary work.
    near = project.secrets_near(held_out, path)
    covered = PathSet([path])
    secrets = [secret for secret in near if secret in covered]
    start = "This run would score nothing, and only show" if verb is Verb.SHOW_IN_RUN else "This would reach"
    if secrets and (
        verb is Verb.READ_AS_TEXT or (not is_everything and _is_aimed(project, held_out, verb, path, secrets))
    ):
        return f"{start} {secrets[0]}, of"
    if near and sweep:
        from holdout_guard.agents.calls.sweeps import first_swept

        if swept := first_swept(project, near, path, sweep):
            return f"Name a narrower folder, or exclude the set's files. {start} {swept}, of"
    return None


def _is_aimed(project: "Project", held_out: HeldOutSet, verb: Verb, path: str, secrets: list[str]) -> bool:
    if verb is Verb.LIST:
        return fixed_part(path) in held_out.paths or fixed_part(path) in held_out.results
    # A shell hands a command every file that its glob matches.
    is_named = is_glob(path) and "**" not in path and any(glob_matches(path, secret) for secret in secrets)
    return is_named or path in secrets or project.is_aimed_at(secrets, path)


def _unlogged_start(project: "Project", held_out: HeldOutSet, action: Action) -> str | None:
    path = action.path
    is_own = path in held_out.runners or (action.verb is Verb.IMPORT and path in held_out.paths)
    if not is_own or held_out.recipients or project.disk.size(path) is None:
        return None
    from holdout_guard.references.metering import is_unmetered

    is_unlogged = is_unmetered(path, project.disk.read(path) or b"")
    return f"Started in this way, {path} leaves no line in the log when it reads" if is_unlogged else None
