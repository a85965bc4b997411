"""CI that is not GitHub's, where a workflow of GitHub Actions never runs."""

import re
from typing import Any, NamedTuple

import yaml

from holdout_guard.content.formats.yaml_nodes import explained
from holdout_guard.content.text import decode_text
from holdout_guard.core.errors import FormatError
from holdout_guard.core.tree import Tree
from holdout_guard.git.repository import Repository


class Service(NamedTuple):
    title: str
    host: str  # a part of its servers' names
    pipeline: str
    section: str  # of the manual

    @property
    def advice(self) -> str:
        return f'add the job to {self.pipeline} that the manual has under "{self.section}" in docs/servers.md'


_GITLAB = Service("GitLab", "gitlab", ".gitlab-ci.yml", "GitLab")
_SERVICES = (_GITLAB, Service("Bitbucket", "bitbucket", "bitbucket-pipelines.yml", "Any other CI"))
_COMMAND = r"""(?m)^(?!\s*echo\b)[^#\n]*holdout[-_]guard["']? +check\b(?![^#\n]*(?:\|\||--staged|--rule))"""


def other_ci(repository: Repository) -> Service | None:
    """The remote's host decides. Where its name says nothing, as a company's own may not, a pipeline's file does."""
    url = repository.config.get(f"remote.{repository.team_remote}.url") or ""
    server = re.match(r"(?:[a-z+]+://)?(?:[^/@]*@)?([^/:]+)[:/]", url)
    host = server[1].lower() if server else ""
    if "github" in host:
        return None
    by_file = (service for service in _SERVICES if repository.head_tree.entry(service.pipeline))
    return next((service for service in _SERVICES if service.host in host), None) or next(by_file, None)


def has_job(service: Service, tree: Tree) -> bool:
    try:
        return job_file(service, tree) is not None
    except FormatError:
        return False


def job_file(service: Service, tree: Tree) -> str | None:
    """The pipeline, or a file of this repository that it includes, with a job that fails when the check does."""
    paths = [service.pipeline]
    for path in paths:  # The list grows with what is included.
        text = decode_text(tree.read(path) or b"")
        if any(map(_runs_check, _jobs(path, text))):
            return path
        includes = "".join(re.findall(r"(?m)^include:.*\n?(?:[ #-].*\n?|\n)*", text))
        included = (name.lstrip("/") for name in re.findall(r"(?m)^[^#\n]*?([\w./-]+\.ya?ml)\b", includes))
        paths += [name for name in dict.fromkeys(included) if name not in paths and tree.entry(name)]
    return None


def _jobs(path: str, text: str) -> list[dict[str, Any]]:
    """GitLab runs no job whose name starts with a dot, and none at all if a file is not YAML."""
    try:
        documents = [one for one in yaml.load_all(text, yaml.BaseLoader) if isinstance(one, dict)]
    except yaml.YAMLError as error:
        raise explained(error, text, path) from None
    except RecursionError:
        raise FormatError(path, None, "is nested too deeply") from None
    return [job for one in documents for name, job in one.items() if isinstance(job, dict) and not name.startswith(".")]


def _runs_check(job: dict[str, Any]) -> bool:
    if str(job.get("allow_failure", "false")).lower() != "false" or job.get("when") in ("manual", "never"):
        return False
    seen, pending = set(), [job]
    while pending:  # An alias repeats a value, and is looked at once.
        value: Any = pending.pop()
        if isinstance(value, str) and re.search(_COMMAND, value):
            return True
        if isinstance(value, dict | list) and id(value) not in seen:
            seen.add(id(value))
            pending += value.values() if isinstance(value, dict) else value
    return False
