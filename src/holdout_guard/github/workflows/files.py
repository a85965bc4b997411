"""Works out which workflow files to write or change."""

import re
from collections.abc import Callable
from typing import NamedTuple

from holdout_guard.content.text import decode_text
from holdout_guard.core.policy import LINE_PREFIX, Policy
from holdout_guard.core.resources import resource_text
from holdout_guard.core.tree import Tree
from holdout_guard.core.wording import listing
from holdout_guard.github.workflows.faults import CHECK, RERUNNERS, Workflow
from holdout_guard.github.workflows.source import (
    SET_SOURCE,
    Origin,
    own_origin,
    revision,
    source_in,
    warnings_about,
    with_source,
)
from holdout_guard.github.workflows.update import updated
from holdout_guard.owners.guarded import RELEASE_WORKFLOW, checking_workflows


class Workflows(NamedTuple):
    files: dict[str, bytes]
    advice: list[str]


def planned(
    tree: Tree,
    read: Callable[[str], bytes | None],
    source: str | None,
    *,
    has_owners: bool,
    updates: bool,
    broken: Workflow | None = None,
) -> Workflows:
    """The workflows to write. Those that exist are kept, but for the `source` and, with `updates`, the install step.

    Ours is written afresh in place of a `broken` one, or beside it if that is the user's own.
    """
    existing = read(CHECK)
    if existing is None and not broken and (theirs := [p for p in checking_workflows(tree) if p not in RERUNNERS]):
        repinned = {path: _repinned(read(path) or b"", source) for path in theirs}
        changed = {path: raw for path, raw in repinned.items() if raw != read(path)}
        return Workflows(changed, [f"{theirs[0]} already runs the check, so no workflow was written."])
    earlier = source_in(existing or b"")
    content = _afresh(existing or b"") if existing is None or broken else _repinned(existing, source)
    content = updated(content, _template(CHECK)) if updates else content
    origin = Origin(source or earlier) if source or earlier else own_origin()
    wanted, current, advice = origin.source or "", source_in(content), []
    if current is not None:
        content = content if wanted == current else with_source(content, wanted)
        advice = _advice(origin, is_new=wanted != earlier)
    files = {CHECK: content} | {path: read(path) or _template(path) for path in RERUNNERS if has_owners}
    if (release := read(RELEASE_WORKFLOW)) and wanted and (source or not source_in(release)):
        files[RELEASE_WORKFLOW] = with_source(release, wanted)
    return Workflows({path: raw for path, raw in files.items() if raw != read(path) or not tree.entry(path)}, advice)


def _afresh(existing: bytes) -> bytes:
    """The template, on the runner that the repository had chosen."""
    runner = re.search(r"(?m)^ *runs-on: +([\w.-]+|\[[\w., -]+\]) *$", decode_text(existing))
    return _template(CHECK).replace(b"ubuntu-latest", runner[1].encode()) if runner else _template(CHECK)


def _repinned(workflow: bytes, source: str | None) -> bytes:
    """If the workflow uses this tool's Action from the source's repository, pin it to the source's revision."""
    named = re.search(r"([\w.-]+/[\w.-]+?)(?:\.git)?@([^@]+)$", source or "")
    if not named:
        return workflow
    use = rb"(?i)(uses: *[\"']?%b/ci@)[^\s\"']+" % re.escape(named[1]).encode()
    return re.sub(use, lambda match: match[1] + named[2].encode(), workflow)


def _template(path: str) -> bytes:
    return resource_text(f"ci/workflows/{path.rpartition('/')[2]}").encode()


def _advice(origin: Origin, *, is_new: bool) -> list[str]:
    if not origin.source:
        return [
            f"Warning: {origin.trouble}.",
            "  So the workflow fails until it is told where to install the tool from.",
            f"  Set HOLDOUT_GUARD_SOURCE in {CHECK}, or run: {SET_SOURCE}",
        ]
    news = [
        f"CI will install this tool from {origin.source}",
        "  If that repository is private, store a token that can read it as the secret HOLDOUT_GUARD_SOURCE_TOKEN.",
    ]
    return list(warnings_about(origin.source)) or news * is_new


def needs_newer_release(workflow: bytes | None, before: Policy, after: Policy) -> list[str]:
    """A warning if the policy gains what the first release refuses or misreads, and CI may be running that release."""
    gained = sorted(_newer_keys(after) - _newer_keys(before))
    source = source_in(workflow) if workflow else None
    if not gained or not source or not revision(source) or source == own_origin().source:
        return []
    return [
        f"Warning: the policy now has {listing(gained)}, which older releases do not know.",
        f"  The workflow pins {source}.",
        f"  If that is an older release, update it: {SET_SOURCE}",
    ]


def _newer_keys(policy: Policy) -> set[str]:
    keys = (
        {"training": s.training, "drawn_from": s.drawn_from, "cases.key": s.cases.key}
        | {"metric": s.metric, "reveal": s.reveal != "all", "budget.shared": s.budget.shared}
        | {"hidden": s.hidden, "encrypted": s.recipients}
        for s in policy.sets.values()
    )
    is_new = any(not w.line or any(line.startswith(LINE_PREFIX) for line in w.lines or ()) for w in policy.waivers)
    return {f"`{key}`" for values in keys for key, value in values.items() if value} | {*["new waivers"] * is_new}
