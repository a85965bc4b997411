"""The workflows that run the check, and where they install this tool from."""

import json
import re
from collections.abc import Callable
from typing import NamedTuple

from holdout_guard.content.text import decode_text, rewritten
from holdout_guard.core.errors import UsageError
from holdout_guard.core.policy import LINE_PREFIX, Policy
from holdout_guard.core.resources import resource_text
from holdout_guard.core.tree import Tree
from holdout_guard.core.wording import listing
from holdout_guard.state.guarded import RELEASE_WORKFLOW, WORKFLOWS, checking_workflows

CHECK = f"{WORKFLOWS}/holdout-guard.yml"
RERUNNERS = (f"{WORKFLOWS}/holdout-guard-review.yml", f"{WORKFLOWS}/holdout-guard-rerun.yml")
CHECK_NAME = "holdout-guard"  # the name of the job that a branch's rules require
_SOURCE_LINE = r"""(?m)^( *HOLDOUT_GUARD_SOURCE:) *(?:"([^"\n]*)"|'([^'\n]*)'|([^\s#]*))"""


def checked_source(source: str) -> str:
    if re.match(r"(?:git\+)?https?://[^/]*@|[\w+]+://[^/@]*:[^/@]*@", source):
        raise UsageError("--source holds credentials, which would be committed; give the URL without them")
    is_one_word = re.fullmatch(r"""[^\s"'`$\\-][^\s"'`$\\]*""", source) and source.isprintable()
    if not is_one_word or not re.search("[/:]", source):
        raise UsageError("--source takes the URL of this tool's git repository, as in https://HOST/PATH.git@COMMIT")
    return source


def revision(source: str) -> str | None:
    path = re.sub(r"^[\w+]+://[^/]*|^[^/:]*:", "", source)
    return path.partition("@")[2] or None


def is_local(source: str) -> bool:
    return source.startswith(("/", ".", "~", "file:", "git+file:")) or ":" not in source[2:]


def own_source() -> str | None:
    """The URL and commit that the running copy was installed from, unless that was a local path."""
    from importlib.metadata import PackageNotFoundError, distribution

    try:
        origin = json.loads(distribution("holdout-guard").read_text("direct_url.json") or "{}")
        url = f"{origin['url']}@{origin['vcs_info']['commit_id']}"
        return None if url.startswith("file:") else checked_source(re.sub(r"(?<=^https://)[^/]*@", "", url))
    except (PackageNotFoundError, ValueError, KeyError, UsageError):
        return None


def source_in(workflow: bytes) -> str | None:
    """The source is empty if it has yet to be set, and None if the workflow installs the tool some other way."""
    match = re.search(_SOURCE_LINE, decode_text(workflow))
    return (match[2] or match[3] or match[4] or "") if match else None


class Workflows(NamedTuple):
    files: dict[str, bytes]
    advice: list[str]


def planned(tree: Tree, read: Callable[[str], bytes | None], source: str | None, *, has_owners: bool) -> Workflows:
    """The workflows to write. In one that exists already, only the source is changed, and only on request."""
    existing = read(CHECK)
    if existing is None and (theirs := [path for path in checking_workflows(tree) if path not in RERUNNERS]):
        repinned = {path: _repinned(read(path) or b"", source) for path in theirs}
        changed = {path: raw for path, raw in repinned.items() if raw != read(path)}
        return Workflows(changed, [f"{theirs[0]} already runs the check, so no workflow was written."])
    content = _template(CHECK) if existing is None else _repinned(existing, source)
    current = source_in(content)
    wanted = source or current or own_source() or ""
    if current is not None and wanted != current:
        content = _with_source(content, wanted)
    files = {CHECK: content} | {path: read(path) or _template(path) for path in RERUNNERS if has_owners}
    if (release := read(RELEASE_WORKFLOW)) and wanted and (source or not source_in(release)):
        files[RELEASE_WORKFLOW] = _with_source(release, wanted)
    changed = {path: raw for path, raw in files.items() if raw != read(path) or not tree.entry(path)}
    return Workflows(changed, [] if current is None else _advice(wanted))


def _with_source(workflow: bytes, source: str) -> bytes:
    return rewritten(workflow, re.sub(_SOURCE_LINE, lambda line: f'{line[1]} "{source}"', decode_text(workflow)))


def _repinned(workflow: bytes, source: str | None) -> bytes:
    """If the workflow uses this tool's Action from the source's repository, pin it to the source's revision."""
    named = re.search(r"([\w.-]+/[\w.-]+?)(?:\.git)?@([^@]+)$", source or "")
    if not named:
        return workflow
    use = rb"(?i)(uses: *[\"']?%b/ci@)[^\s\"']+" % re.escape(named[1]).encode()
    return re.sub(use, lambda match: match[1] + named[2].encode(), workflow)


def _template(path: str) -> bytes:
    return resource_text(f"ci/workflows/{path.rpartition('/')[2]}").encode()


def _advice(source: str) -> list[str]:
    if not source:
        return [
            "Warning: this copy of holdout-guard came from a local path, so the workflow fails until it knows where to",
            f"  install it from. Set HOLDOUT_GUARD_SOURCE in {CHECK},",
            "  or run: holdout-guard init --source URL@COMMIT",
        ]
    if is_local(source):
        return [f"Warning: {source} is a local path, which GitHub's runners lack: set --source to a URL."]
    unpinned = f"Warning: {source} is not pinned, so any commit to it runs in your CI: add @COMMIT."
    return [] if revision(source) else [unpinned]


def needs_newer_release(workflow: bytes | None, before: Policy, after: Policy) -> list[str]:
    """A warning if the policy gains what the first release refuses or misreads, and CI may be running that release."""
    gained = sorted(_newer_keys(after) - _newer_keys(before))
    source = source_in(workflow) if workflow else None
    if not gained or not source or not revision(source) or source == own_source():
        return []
    return [
        f"Warning: the policy now has {listing(gained)}, which older releases do not know.",
        f"  The workflow pins {source}.",
        "  If that is an older release, update it: holdout-guard init --source URL@COMMIT",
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
