"""Checks the committed workflow, and the version of this tool that it installs."""

import re
import shlex
from collections.abc import Iterator

from holdout_guard.core.policy import Policy
from holdout_guard.core.tree import Tree
from holdout_guard.core.version import __version__
from holdout_guard.github.workflows.faults import CHECK, RERUNNERS, Workflow
from holdout_guard.github.workflows.source import SET_SOURCE, is_local, revision, source_in
from holdout_guard.github.workflows.update import has_superseded_step
from holdout_guard.setup.doctor.check import Check


def workflow_checks(workflow: Workflow | None, tree: Tree, policy: Policy, own: str | None) -> Iterator[Check]:
    """`own` is the source of the running copy."""
    if workflow is None:
        fix = "holdout-guard init" if own else SET_SOURCE
        yield Check("workflow", "off", "no committed workflow runs the check, and hooks can be skipped", fix)
        return
    path, source = workflow.path, source_in(workflow.raw)
    renew = f"holdout-guard init --source {own}" if own else SET_SOURCE
    again = f"holdout-guard init --source {shlex.quote(source)}" if source and not is_local(source) else renew
    rewrite = f"correct it, or `git rm {shlex.quote(path)}` and run: {again}"
    sound = f"{path} runs on pushes, pull requests and merge groups"
    yield Check.from_faults("workflow", workflow.fatal_faults, sound, rewrite)
    yield from (Check("workflow", "warning", f"{path} {f.text}", rewrite) for f in workflow.faults if not f.is_fatal)
    if policy.owner_groups and not all(map(tree.entry, RERUNNERS)):
        yield Check("workflow", "warning", "no workflow re-runs the check after a review", "holdout-guard init")
    if path == CHECK and has_superseded_step(workflow.raw):
        detail = f"{path} is an earlier release's: it pins no dependency, and cannot install from a private repository"
        yield Check("update", "warning", detail, renew)
    yield _version(path, source, own)


def _version(path: str, source: str | None, own: str | None) -> Check:
    if source is None:
        detail = f"{path} installs the tool its own way, so its version was not compared"
        return Check("version", "warning", detail, "compare it by hand")
    if not source or is_local(source):
        return Check("version", "off", "the workflow has no URL to install the tool from, so it fails", SET_SOURCE)
    installs = f"the workflow installs {source}"
    if not (pin := revision(source)):
        return Check("version", "warning", f"{installs}, unpinned", SET_SOURCE)
    if own and re.fullmatch("[0-9a-f]{7,64}", pin) and pin not in own:
        return Check("version", "warning", f"{installs}, and this copy is {own}", f"holdout-guard init --source {own}")
    return Check("version", "ok", f"{installs}; this copy is {__version__}")
