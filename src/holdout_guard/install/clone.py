"""Sets up one clone's hooks and merge driver, takes them out again, and says which of them are off."""

import os
import subprocess
import sys
from collections.abc import Iterable

from holdout_guard.core.errors import Refused
from holdout_guard.core.policy import CLONE_HOOKS
from holdout_guard.core.programs import find_program
from holdout_guard.git.repository import Repository
from holdout_guard.git.transaction import Transaction
from holdout_guard.install import husky, merge_driver
from holdout_guard.install.hook_folder import Hook
from holdout_guard.install.hooks_path import HooksPath
from holdout_guard.install.lefthook import Lefthook, in_other_work_trees
from holdout_guard.install.scripts import append_block, exact_pattern, is_executable, is_ours, remove_blocks, shown

SERVER_HOOKS = ("pre-receive",)
_PYTHON = "holdout-guard.python"
_OVERRIDDEN = "core.hooksPath is overridden by this shell's environment, so git looks elsewhere for hooks"


def install(repository: Repository, logs: Iterable[str], transaction: Transaction) -> list[str]:
    """Returns lines to print. Hooks are written after what they need, so that a kill leaves none broken."""
    names, paths = _hook_names(repository), HooksPath(repository)
    transaction.set_config(repository, _PYTHON, sys.executable.replace(os.sep, "/"))
    if paths.shared:
        paths.write_forwarders(transaction, names)
        lines = [f"Installed {_listed(names)} in {shown(repository, paths.private)}."]
        lines += _install_shims(repository, [Hook(paths.private, name) for name in names], transaction)
        paths.point_at_ours(transaction)
        lines.append(
            f"{paths.theirs} is shared with other repositories, so it is left alone: "
            "this clone's core.hooksPath now names a folder that runs those hooks too."
        )
    else:
        lines = _install_in(repository, paths.theirs, names, transaction)
        paths.remove_ours(transaction)
    if not repository.bare:
        merge_driver.install(repository, logs, transaction)
        lines.insert(1, "Installed the merge driver for read logs.")
    if paths.overridden:
        lines.append(f"Warning: {_OVERRIDDEN}.")
    if os.environ.get("PYTHONPATH") and not _tool_is_there(repository):
        lines.append("Warning: hooks ignore PYTHONPATH, so they will not find holdout-guard until it is installed.")
    return lines


def uninstall(repository: Repository, transaction: Transaction) -> list[str]:
    """Returns lines to print. Also looks where the hooks were before core.hooksPath was last changed."""
    names, paths = _hook_names(repository), HooksPath(repository)
    lines = []
    if paths.remove_ours(transaction):
        lines.append(f"Unset this clone's core.hooksPath: git runs the hooks in {paths.theirs} directly again.")
    if os.path.isdir(paths.private):
        lines.append(f"Other hooks are left in {shown(repository, paths.private)}, where git no longer looks.")
    for folder in dict.fromkeys([paths.default] if paths.shared else [paths.default, paths.theirs]):
        for hook in (Hook(folder, name) for name in names):
            had_earlier = os.path.lexists(hook.earlier)
            if hook.uninstall(transaction):
                restored = ", and put back the hook that was there before" if had_earlier else ""
                lines.append(f"Removed holdout-guard from {shown(repository, hook.path)}{restored}.")
            if os.path.lexists(hook.earlier):
                lines.append(f"Left {shown(repository, hook.earlier)}: another hook has since taken its place.")
    if not repository.bare:
        scripts = husky.scripts_folder(paths.theirs) or repository.path(".husky")
        for path in (os.path.join(scripts, name) for name in names):
            if remove_blocks(transaction, path):
                lines.append(f"Removed holdout-guard from {shown(repository, path)}.")
        for lefthook in (Lefthook(repository.root), *in_other_work_trees(repository)):
            if lefthook.uninstall(transaction, names):
                lines.append(f"Removed holdout-guard from {shown(repository, lefthook.local)}.")
        remove_blocks(transaction, _excludes(repository))
        if merge_driver.uninstall(repository, transaction):
            lines.append("Removed the merge driver.")
    transaction.set_config(repository, _PYTHON, None)
    transaction.remove_if_empty(repository.private_path())
    return lines or ["Nothing to remove: holdout-guard is not installed in this clone."]


def hook_faults(repository: Repository) -> list[str]:
    """A phrase for each reason why a hook would not run now."""
    names, paths = _hook_names(repository), HooksPath(repository)
    faults = [_OVERRIDDEN] if paths.overridden else []
    for name in names:
        if fault := _fault(repository, paths, name):
            faults.append(f"the {name} hook {fault}")
    if paths.current == paths.private:
        faults += [f"the shared {name} hook is not forwarded to" for name in paths.not_forwarded()]
    if not _tool_is_there(repository):
        faults.append("hooks cannot find holdout-guard: it is neither in the Python that installed them nor on PATH")
    return faults


def sees_every_ref(repository: Repository) -> bool:
    """Whether our own push hook runs, beside any hook manager's."""
    return _fault(repository, HooksPath(repository), "pre-push") is None


def _hook_names(repository: Repository) -> tuple[str, ...]:
    if repository.is_server:
        return SERVER_HOOKS
    repository.need_work_tree("Managing a clone's hooks")
    return CLONE_HOOKS


def _install_in(repository: Repository, folder: str, names: tuple[str, ...], transaction: Transaction) -> list[str]:
    if os.path.exists(folder) and not os.path.isdir(folder):
        raise Refused(f"git looks for hooks in {folder}, which is no folder: remove it, or unset core.hooksPath")
    if scripts := husky.scripts_folder(folder):
        for name in names:
            husky.install(transaction, os.path.join(scripts, name))
        lines = [f"Installed {_listed(names)} in husky's scripts in {shown(repository, scripts)}."]
        if not os.path.isdir(folder):
            lines.append("Warning: no hook runs until husky is set up in this work tree: run `npx husky`.")
        return lines + _work_tree_note(repository, scripts)
    hooks = [Hook(folder, name) for name in names]
    lines = [f"Installed {_listed(names)} in {shown(repository, folder)}."]
    if not repository.bare and (Lefthook(repository.root).in_use or any(hook.is_lefthooks for hook in hooks)):
        lines += _install_beside_lefthook(repository, hooks, transaction)
    else:
        lines += _install_shims(repository, hooks, transaction)
    lines += _work_tree_note(repository, folder)
    if os.path.isdir(repository.path(".husky")) and not folder.startswith(repository.path(".husky")):
        lines.append("husky will displace these hooks once it is set up: run `holdout-guard install` again then.")
    return lines


def _install_beside_lefthook(repository: Repository, hooks: list[Hook], transaction: Transaction) -> list[str]:
    """Our own script runs each hook until lefthook replaces it. From then on, our entry in lefthook does."""
    here = Lefthook(repository.root)
    # An entry makes lefthook replace the hook, so none is added where that would turn off another program's.
    names = [hook.name for hook in hooks if not hook.theirs or hook.is_lefthooks or here.configures(hook.name)]
    written = here.install(transaction, names) if here.in_use else []
    local = shown(repository, here.local)
    if written:
        lines = [
            f"lefthook runs holdout-guard through {local}, which belongs to one work tree: "
            "run `holdout-guard install` in each that you add later."
        ]
        lines += [f"Warning: the {name} hook {limit}." for name in names if (limit := here.limit_on(name))]
        if repository.index.tracked(local):
            lines.append(f"Warning: git tracks {local}, which has changed. It is meant to stay uncommitted.")
    else:
        lines = [
            f"Warning: holdout-guard could not be added to {local}, so lefthook's next sync will displace it. "
            "Run `holdout-guard install` after each sync, or write that file as plain block-style YAML."
        ]
    taken = [hook for hook in hooks if written and hook.is_lefthooks]
    for other in in_other_work_trees(repository) if written else []:
        added = other.install(transaction, names)
        written += added
        if not added:
            lines.append(f"Warning: holdout-guard could not be added to {other.local}, so it is off in that work tree.")
    if written:
        append_block(transaction, _excludes(repository), "".join(f"{exact_pattern(p)}\n" for p in sorted({*written})))
    for hook in taken:
        hook.uninstall(transaction)
    return lines + _install_shims(repository, [hook for hook in hooks if hook not in taken], transaction)


def _excludes(repository: Repository) -> str:
    return os.path.join(repository.common_dir, "info", "exclude")


def _install_shims(repository: Repository, hooks: list[Hook], transaction: Transaction) -> list[str]:
    lines = []
    for hook in hooks:
        if set_aside := hook.install(transaction):
            lines.append(f"A {hook.name} hook that another has replaced is kept as {shown(repository, set_aside)}.")
        if hook.manager:
            lines.append(
                f"{hook.manager} keeps the {hook.name} hook, and runs ours as {shown(repository, hook.place)}."
            )
        if os.path.lexists(hook.earlier) and not is_ours(hook.earlier):
            state = "runs first" if is_executable(hook.earlier) else "stays off, as it is not executable"
            lines.append(f"Your earlier {hook.name} hook is now {shown(repository, hook.earlier)}, and {state}.")
    return lines


def _work_tree_note(repository: Repository, folder: str) -> list[str]:
    """A note for the user, if the hooks folder lies outside this clone's git directory."""
    real = os.path.join(os.path.realpath(folder), "")
    if real.startswith(os.path.join(os.path.realpath(repository.common_dir), "")):
        return []
    if repository.bare or not real.startswith(os.path.join(repository.root, "")):
        return [f"{real} lies outside this work tree: any other repository that uses it now runs holdout-guard too."]
    name = shown(repository, real) or "."
    if not repository.index.uncommitted(name):
        return []
    return [
        f"This changes files in {name}, which git tracks or would track. They hold no path of this machine: "
        "commit them, and everyone who uses these hooks will need holdout-guard."
    ]


def _fault(repository: Repository, paths: HooksPath, name: str) -> str | None:
    if husky.scripts_folder(paths.current):
        return husky.fault(paths.current, name)
    hook = Hook(paths.current, name)
    if hook.manager == "lefthook" and (lefthook := Lefthook(repository.root)).has_us(name):
        return lefthook.limit_on(name)
    fault = hook.fault()
    if fault and paths.current != paths.default:
        return f"{fault} (core.hooksPath names {shown(repository, paths.current)})"
    return fault


def _tool_is_there(repository: Repository) -> bool:
    """Looks where the hooks look, and starts what it finds, since a launcher may remain after its package is gone."""
    python, launcher = repository.config.get(_PYTHON), find_program("holdout-guard")
    if (python == sys.executable.replace(os.sep, "/") or launcher == sys.argv[0]) and not os.environ.get("PYTHONPATH"):
        return True  # It is what is running now.
    commands = [[python, "-E", "-P", "-c", "from holdout_guard.cli import main"]] if python else []
    for command in [*commands, [launcher, "--help"]] if launcher else commands:
        try:
            env = {**os.environ, "PYTHONPATH": ""}
            if not subprocess.run(command, env=env, input=b"", capture_output=True, timeout=60).returncode:
                return True
        except (OSError, subprocess.TimeoutExpired):
            continue
    return False


def _listed(names: tuple[str, ...]) -> str:
    return f"the {', '.join(names[:-1])} and {names[-1]} hooks" if names[1:] else f"the {names[0]} hook"
