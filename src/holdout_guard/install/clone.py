"""Sets up one clone's hooks and merge driver, takes them out again, and says which of them are off."""

import os
from collections.abc import Iterable

from holdout_guard.core.notices import Notice, info, warning
from holdout_guard.core.policy import CLONE_HOOKS
from holdout_guard.git.repository import Repository
from holdout_guard.git.transaction import Transaction
from holdout_guard.install import husky, merge_driver
from holdout_guard.install.hook_folder import Hook
from holdout_guard.install.hooks_path import HooksPath
from holdout_guard.install.launcher import forget_python, hooks_find_the_tool, record_python
from holdout_guard.install.lefthook import Lefthook
from holdout_guard.install.placement import Placement
from holdout_guard.install.scripts import shown

_SERVER_HOOKS = ("pre-receive",)
_OVERRIDDEN = "core.hooksPath is overridden by this shell's environment, so git looks elsewhere for hooks"


def install(repository: Repository, logs: Iterable[str], transaction: Transaction) -> list[Notice]:
    """Installs the hooks, over those of any release, and in a work tree also the merge driver for these logs."""
    placement = Placement(repository, _hook_names(repository), transaction)
    record_python(repository, transaction)  # The hooks need it, and a kill must leave none of them broken.
    placement.install()
    where_installed, *remarks = placement.notices
    notices = [where_installed]
    if not repository.bare:
        merge_driver.install(repository, logs, transaction)
        notices.append(info("Installed the merge driver for read logs."))
    notices += remarks
    if placement.paths.is_overridden:
        notices.append(warning(f"{_OVERRIDDEN}."))
    if os.environ.get("PYTHONPATH") and not hooks_find_the_tool(repository):
        notices.append(warning("hooks ignore PYTHONPATH, so they will not find holdout-guard until it is installed."))
    return notices


def uninstall(repository: Repository, transaction: Transaction) -> list[Notice]:
    """Removes all that `install` added, and gives other hooks their places back."""
    placement = Placement(repository, _hook_names(repository), transaction)
    placement.uninstall()
    notices = placement.notices
    if not repository.bare and merge_driver.uninstall(repository, transaction):
        notices.append(info("Removed the merge driver."))
    forget_python(repository, transaction)
    transaction.remove_if_empty(repository.private_path())
    return notices or [info("Nothing to remove: holdout-guard is not installed in this clone.")]


def hook_faults(repository: Repository) -> list[str]:
    """Returns a phrase for each reason why a hook would not run."""
    names = _hook_names(repository)
    paths = HooksPath(repository)
    faults = [_OVERRIDDEN] if paths.is_overridden else []
    for name in names:
        if fault := _fault(repository, paths, name):
            faults.append(f"the {name} hook {fault}")
    if paths.current == paths.private:
        faults += [f"the shared {name} hook is not forwarded to" for name in paths.not_forwarded()]
    if not hooks_find_the_tool(repository):
        faults.append("hooks cannot find holdout-guard: it is neither in the Python that installed them nor on PATH")
    return faults


def sees_every_ref(repository: Repository) -> bool:
    """Says whether our own push hook runs, beside any hook manager's."""
    return _fault(repository, HooksPath(repository), "pre-push") is None


def _hook_names(repository: Repository) -> tuple[str, ...]:
    if repository.is_server:
        return _SERVER_HOOKS
    repository.need_work_tree("Managing a clone's hooks")
    return CLONE_HOOKS


def _fault(repository: Repository, paths: HooksPath, name: str) -> str | None:
    if husky.scripts_folder(paths.current):
        return husky.fault(paths.current, name)
    hook = Hook(paths.current, name)
    if hook.manager == "lefthook":
        lefthook = Lefthook(repository.root)
        if lefthook.has_us(name):
            return lefthook.limit_on(name)
    fault = hook.fault()
    if fault and paths.current != paths.default:
        return f"{fault} (core.hooksPath names {shown(repository, paths.current)})"
    return fault
