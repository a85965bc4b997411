"""The source: the git repository and commit from which a workflow installs this tool, as URL@COMMIT."""

import json
import os
import re
from collections.abc import Iterator
from typing import NamedTuple

from holdout_guard.content.text import decode_text, rewritten
from holdout_guard.core.errors import GuardError, UsageError
from holdout_guard.git.repository import Repository

SET_SOURCE = "holdout-guard init --source URL@COMMIT"
_LINE = r"""(?m)^( *HOLDOUT_GUARD_SOURCE:) *(?:"([^"\n]*)"|'([^'\n]*)'|([^\s#]*))"""
_REMOTE = (
    r"(?P<scheme>[a-z+]+)://(?:[^/]*@)?(?P<host>[^/]+)/(?P<path>[^?]+).*|(?:[^/@]*@)?(?P<short>[^/:]+):/?(?P<rest>.+)"
)


def checked_source(source: str) -> str:
    if re.match(r"(?:git\+)?https?://[^/]*@|[\w+]+://[^/@]*:[^/@]*@", source):
        raise UsageError("--source holds credentials, which would be committed; give the URL without them")
    is_one_word = re.fullmatch(r"""[^\s"'`$\\-][^\s"'`$\\]*""", source) and source.isprintable()
    if not is_one_word or not re.search("[/:]", source):
        raise UsageError("--source takes the URL of this tool's git repository, as in https://HOST/PATH.git@COMMIT")
    return source


def revision(source: str) -> str | None:
    path = re.sub(r"^[\w+]+://[^/]*|^[^/:]*:", "", source)
    return path.partition("@")[2].partition("#")[0] or None


def is_local(source: str) -> bool:
    return source.startswith(("/", ".", "~", "file:", "git+file:")) or ":" not in source[2:]


def source_in(workflow: bytes) -> str | None:
    """The source is empty if it has yet to be set, and None if the workflow installs the tool some other way."""
    match = re.search(_LINE, decode_text(workflow))
    return (match[2] or match[3] or match[4] or "") if match else None


def with_source(workflow: bytes, source: str) -> bytes:
    return rewritten(workflow, re.sub(_LINE, lambda line: f'{line[1]} "{source}"', decode_text(workflow)))


def warnings_about(source: str) -> Iterator[str]:
    if is_local(source):
        yield f"Warning: {source} is a local path, which GitHub's runners lack: set --source to a URL."
        return
    if not revision(source):
        yield f"Warning: {source} is not pinned, so any commit to it runs in your CI: add @COMMIT."
    if not re.match(r"(?:git\+)?(?:https?|git)://", source):
        yield f"Warning: {source} takes an SSH key, which GitHub's runners lack: give its https address."


class Origin(NamedTuple):
    """Where the running copy came from."""

    source: str | None
    trouble: str = ""  # why it has no source that a runner could use


def own_origin() -> Origin:
    from importlib.metadata import PackageNotFoundError, distribution
    from urllib.parse import urlsplit
    from urllib.request import url2pathname

    try:
        record = json.loads(distribution("holdout-guard").read_text("direct_url.json") or "{}")
        url, commit = record["url"], record.get("vcs_info", {}).get("commit_id")
        inside = f"#subdirectory={record['subdirectory']}" if "subdirectory" in record else ""
    except (PackageNotFoundError, ValueError, KeyError):
        return Origin(None, "this copy of holdout-guard does not say where it came from")
    if url.startswith("file:"):
        return _of_clone(url2pathname(urlsplit(url).path), commit, inside)
    return _pinned(url, commit + inside) if commit else Origin(None, "this copy of holdout-guard did not come from git")


def _of_clone(folder: str, commit: str | None, inside: str) -> Origin:
    """pip records no commit for a folder, so the clone's present one is taken."""
    came = f"this copy of holdout-guard came from {folder}"
    if not os.path.exists(os.path.join(folder, ".git")):
        return Origin(None, f"{came}, which is not a git clone")
    try:
        with Repository(folder, Repository.OWN_LOCATIONS) as clone:
            commit = commit or clone.resolve("HEAD")
            names = sorted(clone.remotes.names(), key=lambda name: name != "origin")
            urls = {name: url for name in names if not is_local(url := clone.config.get(f"remote.{name}.url") or "")}
            for name, url in urls.items():
                if clone.remotes.has(name, commit):
                    return _pinned(url, commit + inside)
    except GuardError as error:
        return Origin(None, f"{came}, where {error}")
    lacks = f"whose commit {commit[:10]} has not been pushed" if urls else "which has no remote beyond this machine"
    return Origin(None, f"{came}, {lacks}")


def _pinned(url: str, commit: str) -> Origin:
    """Credentials are left out. A runner has no SSH key, so an SSH address becomes the same host's https one."""
    parts = re.fullmatch(_REMOTE, url)
    if parts and parts["scheme"] in ("http", "https", "git"):
        address = f"{parts['scheme']}://{parts['host']}/{parts['path']}"
    elif parts and "." in (host := (parts["host"] or parts["short"]).partition(":")[0].removeprefix("ssh.")):
        address = f"https://{host}/{parts['path'] or parts['rest']}"
    else:
        return Origin(None, "this copy of holdout-guard came from a host that only this machine's settings name")
    try:
        return Origin(checked_source(f"{address}@{commit}"))
    except UsageError:
        return Origin(None, "this copy of holdout-guard came from an address that a workflow cannot hold")
