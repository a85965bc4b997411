"""Decides whether a tool call is denied, and words the reason. It stops an eager agent, and not a determined one."""

import os
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from typing import TYPE_CHECKING

from holdout_guard.check.agent.actions import Action, Verb
from holdout_guard.core.keys import IDENTITY_VARIABLE
from holdout_guard.core.paths import fixed_part, glob_matches, is_glob, join
from holdout_guard.core.policy import POLICY_FILE, HeldOutSet
from holdout_guard.core.wording import printable

if TYPE_CHECKING:
    from holdout_guard.check.agent.places import Project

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
            place = os.path.realpath(action.path)
            if action.verb is Verb.READ and place == identity and os.path.isfile(place):
                return f"holdout-guard: {_KEY}"
            for root in _guarded_roots(place):
                if root not in projects:
                    projects[root] = _opened(root, resources)
                path = place[len(root) :].replace(os.sep, "/").strip("/")
                if reason := _reason(projects[root], action._replace(path=path)):
                    return printable(f"holdout-guard: {reason}")
    return None


def _opened(root: str, resources: ExitStack) -> "Project":
    from holdout_guard.check.agent.places import Project
    from holdout_guard.git.repository import Repository

    return Project(resources.enter_context(Repository(root)))


def _guarded_roots(place: str) -> Iterator[str]:
    while True:
        if os.path.isfile(os.path.join(place, POLICY_FILE)) and os.path.exists(os.path.join(place, ".git")):
            yield place
        if place == (place := os.path.dirname(place)):
            return


def _reason(project: "Project", action: Action) -> str | None:
    verb, path, detail = action
    if verb is Verb.UNHIDE and not os.path.exists(project.repository.hiding_state):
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
    verb, path, detail = action
    if verb in (Verb.START, Verb.IMPORT):
        return _unlogged_start(project, held_out, action)
    if detail and not os.path.isfile(project.disk.path(path)):
        path = join(path, detail.lstrip("/") if "/" in detail else f"**/{detail}")
    is_everything = not path or (verb is not Verb.READ and not path.strip("*/"))  # To search that is ordinary work.
    if is_everything or not (secrets := project.secrets_near(held_out, path)):
        return None
    if verb is Verb.LIST:
        is_aimed = fixed_part(path) in held_out.paths or fixed_part(path) in held_out.results
    else:  # A shell hands a command every file that its glob matches.
        is_named = is_glob(path) and "**" not in path and any(glob_matches(path, secret) for secret in secrets)
        is_aimed = is_named or path in secrets or project.is_aimed_at(secrets, path)
    start = "This run would score nothing, and only show" if verb is Verb.SHOW_IN_RUN else "This would reach"
    return f"{start} {secrets[0]}, of" if is_aimed else None


def _unlogged_start(project: "Project", held_out: HeldOutSet, action: Action) -> str | None:
    path = action.path
    is_own = path in held_out.runners or (action.verb is Verb.IMPORT and path in held_out.paths)
    if not is_own or held_out.recipients or project.disk.size(path) is None:
        return None
    from holdout_guard.references.metering import is_unmetered

    is_unlogged = is_unmetered(path, project.disk.read(path) or b"")
    return f"Started in this way, {path} leaves no line in the log when it reads" if is_unlogged else None
