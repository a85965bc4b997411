"""The ways in which a workflow can be there and yet not bind."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple

import yaml

from holdout_guard.content.formats import yaml_nodes
from holdout_guard.content.text import decode_text
from holdout_guard.core.errors import FormatError
from holdout_guard.core.tree import Tree
from holdout_guard.owners.guarded import WORKFLOWS, checking_workflows

CHECK = f"{WORKFLOWS}/holdout-guard.yml"
RERUNNERS = (f"{WORKFLOWS}/holdout-guard-review.yml", f"{WORKFLOWS}/holdout-guard-rerun.yml")
CHECK_NAME = "holdout-guard"  # the name of the job that a branch's rules require
_EVENTS = ("push", "pull_request", "merge_group")
_USUAL_TYPES = ("opened", "synchronize", "reopened")
_COMMAND = r"""(?m)^(?!\s*(?:#|echo\b|printf\b|true\b|:))[^#\n]*?holdout[-_]guard["']? +ci\b(?P<rest>[^#\n]*)"""


class Fault(NamedTuple):
    text: str  # follows the workflow's path
    is_fatal: bool = True  # Otherwise, the default branch is still guarded.
    is_misnamed: bool = False  # The required check would never report.


class Workflow(NamedTuple):
    path: str
    raw: bytes
    faults: list[Fault]

    @property
    def fatal_faults(self) -> list[str]:
        """Only the first names the file, since they are shown together."""
        texts = [fault.text for fault in self.faults if fault.is_fatal]
        return [f"{'it' if place else self.path} {text}" for place, text in enumerate(texts)]

    @property
    def can_be_required(self) -> bool:
        return not any(fault.is_fatal or fault.is_misnamed for fault in self.faults)


def check_workflow(tree: Tree, default_branch: str | None) -> Workflow | None:
    """The workflow that runs the check. Of several, that is ours, or else the soundest."""
    paths = [path for path in checking_workflows(tree) if path not in RERUNNERS]
    found = [judged(path, tree.read(path) or b"", default_branch) for path in ([CHECK] if CHECK in paths else paths)]
    return min(found, key=lambda workflow: (len(workflow.fatal_faults), len(workflow.faults)), default=None)


@lru_cache  # A fleet has the same few workflows over and over.
def judged(path: str, raw: bytes, default_branch: str | None) -> Workflow:
    try:
        yaml_nodes.parse(text := decode_text(raw), path)  # for its limits on depth and on what aliases repeat
        document = yaml.safe_load(text)
        events: Any = document.get("on", document.get(True))  # YAML 1.1 reads the key `on` as true.
        events = events if isinstance(events, dict) else dict.fromkeys(_listed(events))
        faults = [*_trigger_faults(events, default_branch or "main"), *_job_faults(document, path, "push" in events)]
    except FormatError as error:
        faults = [Fault(f"is not a valid workflow: {f'line {error.line}: ' * bool(error.line)}{error.cause}")]
    except (yaml.YAMLError, AttributeError, KeyError, TypeError, RecursionError, ValueError, re.error):
        faults = [Fault("is not a valid workflow")]
    return Workflow(path, raw, faults)


def _listed(value: Any) -> list[str]:
    return [value] if isinstance(value, str) else list(value)


def _trigger_faults(events: dict[str, Any], default: str) -> Iterator[Fault]:
    if missing := [name for name in _EVENTS if name not in events]:
        yield Fault(f"does not run on {', '.join(missing)}")
    for name, filters in ((name, events[name] or {}) for name in _EVENTS if name in events):
        if filters.keys() & {"paths", "paths-ignore"}:
            yield Fault(f"filters {name} by path, which leaves changes unchecked")
        # A push that is filtered by tags alone runs for no branch.
        only_tags = filters.keys() & {"tags", "tags-ignore"} and "branches-ignore" not in filters
        wanted = _listed(filters.get("branches", [] if only_tags else "**"))
        ignored = _listed(filters.get("branches-ignore", []))
        if not _matches(default, wanted) or _matches(default, ignored):
            yield Fault(f"filters {name} by branch, and leaves out {default}")
        elif wanted != ["**"] or any(not pattern.startswith("gh-readonly-queue/") for pattern in ignored):
            yield Fault(f"filters {name} by branch, which leaves other branches unchecked", is_fatal=False)
    if "pull_request" in events:
        types = _listed((events["pull_request"] or {}).get("types", _USUAL_TYPES))
        if missing := [kind for kind in _USUAL_TYPES if kind not in types]:
            yield Fault(f"leaves {', '.join(missing)} out of the `types` of pull_request")
        elif "edited" not in types:
            yield Fault("does not run when a pull request is `edited`, as when it moves to another base", False)


def _matches(branch: str, patterns: list[str]) -> bool:
    """As in GitHub's filters: the last pattern that fits decides, and `?`, `+` and `[]` are those of a regex."""
    signs = {"**": ".*", "*": "[^/]*", **{sign: sign for sign in "?+[]-"}}
    for pattern in map(str, reversed(patterns)):
        parts = re.findall(r"\*\*|.", pattern.removeprefix("!"))
        if re.fullmatch("".join(signs.get(part) or re.escape(part) for part in parts), branch):
            return not pattern.startswith("!")
    return False


def _job_faults(document: Any, path: str, runs_on_push: bool) -> list[Fault]:
    each = [
        [*_name_faults(key, job, path, runs_on_push), *_step_faults(job, step)]
        for key, job in document["jobs"].items()
        for step in job.get("steps", ())
        if re.search(_COMMAND, str(step.get("run"))) or re.search(r"holdout-guard[\w.-]*/ci@", str(step.get("uses")))
    ]
    return min(each, key=len, default=[Fault("has no step that runs `holdout-guard ci`")])


def _name_faults(key: str, job: Any, path: str, runs_on_push: bool) -> Iterator[Fault]:
    """A workflow of the user's own may be required under any name, so only ours must keep its job's."""
    name = str(job.get("name", key))
    is_computed = "${{" in name and f"'{CHECK_NAME}'" in name
    if not is_computed and (name != CHECK_NAME or "matrix" in (job.get("strategy") or {})):
        text = f'has no job that reports as "{CHECK_NAME}", the check that `protect` requires'
        yield Fault(text, is_fatal=path == CHECK, is_misnamed=True)
    elif not is_computed and runs_on_push:
        yield Fault(f'reports as "{CHECK_NAME}" on a push too, so a run that judges no approval can satisfy it', False)


def _step_faults(job: Any, step: Any) -> Iterator[Fault]:
    if "needs" in job or any("if" in part or part.get("continue-on-error") for part in (job, step)):
        yield Fault("can skip or ignore the check (`if`, `needs`, `continue-on-error`), which then counts as passed")
    script = str(step.get("run")).replace("\\\n", " ")
    if command := re.search(_COMMAND, script):
        rest = command["rest"].rstrip()
        keeps_status = "pipefail" in script or step.get("shell") == "bash"
        is_dropped = "||" in rest or rest.endswith("&") or ("|" in rest and not keeps_status)
        if is_dropped or re.search(r"(?m)^\s*(?:set \+e|exit(?: 0)?\s*$)", script[: command.start()]):
            yield Fault("ignores the check's exit status")
        if re.search(r" (?:--rule|--help|-h)\b", rest):
            yield Fault("runs only a part of the check")
    checkouts = (one for one in job["steps"] if "actions/checkout" in str(one.get("uses")))
    if not any(str((checkout.get("with") or {}).get("fetch-depth")) == "0" for checkout in checkouts):
        yield Fault("does not check out the whole history (`fetch-depth: 0`)")
