"""The repositories that an admin names, and doing one job in each of them."""

import os
import tempfile
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from typing import NamedTuple, TypeVar

from holdout_guard.core.errors import CannotCheck, GuardError
from holdout_guard.git.clone import batch_environment, explained, scrubbed, shown
from holdout_guard.git.repository import Repository
from holdout_guard.github import hosts
from holdout_guard.github.checkout import token_settings
from holdout_guard.github.client import Client, field, optional, route
from holdout_guard.github.project import Project

T = TypeVar("T")
Progress = Callable[[int, int], None]
_AT_ONCE = 6


class Target(NamedTuple):
    name: str  # safe to show
    url: str
    project: Project | None
    id: int | None = None  # GitHub's, if an organisation listed it

    @property
    def branch(self) -> str | None:
        """A local checkout's default branch, since its HEAD is only the branch that its user is on."""
        if not os.path.exists(os.path.join(self.url, ".git")):
            return None
        with Repository(self.url) as repository:
            default = repository.default_branch()
            return default if default and repository.find(f"refs/heads/{default}") else None


class Fleet:
    def __init__(self, client: Client, urls: Sequence[str], organisations: Sequence[str]) -> None:
        for name in Repository.OWN_LOCATIONS:
            os.environ.pop(name, None)  # These would point a clone's git commands at the caller's repository.
        self.client = client
        self.env = batch_environment() | token_settings(hosts.server(client))  # for git
        found = [*map(self._named, urls), *(target for name in organisations for target in self._listed(name))]
        self.targets = list({(t.project.full_name.lower() if t.project else t.url): t for t in found}.values())
        if not self.targets:
            raise CannotCheck("the token sees no repository there that is neither archived nor a fork")

    def _named(self, url: str) -> Target:
        if os.path.exists(url):
            return Target(url, os.path.abspath(url), None)
        name = hosts.name_on(self.client, url.partition("?")[0])
        return Target(shown(url), url, Project(self.client, name) if name else None)

    def _listed(self, organisation: str) -> Iterator[Target]:
        for repository in self.client.pages(route("orgs", organisation, "repos")):
            if not any(optional(repository, flag, bool) for flag in ("archived", "fork", "disabled")):
                full_name = field(repository, "full_name", str)
                url = optional(repository, "clone_url", str) or f"{hosts.server(self.client)}/{full_name}.git"
                yield Target(full_name, url, Project(self.client, full_name), optional(repository, "id", int))

    def each(self, job: Callable[[Target, str], T], failed: Callable[[Target, str], T], progress: Progress) -> list[T]:
        """`job` is given a folder to clone into. If it fails, `failed` is given the reason, and the others go on."""

        def attempt(target: Target) -> T:
            try:
                scratch = tempfile.TemporaryDirectory(prefix="holdout-guard-", ignore_cleanup_errors=True)
                with scratch, explained(target.url):
                    return job(target, os.path.join(scratch.name, "clone"))
            except Exception as error:
                reason = str(error) if isinstance(error, GuardError | OSError) else f"internal error: {error!r}"
                return failed(target, scrubbed(" ".join(reason.split()), target.url))

        pool = ThreadPoolExecutor(_AT_ONCE)
        try:
            futures = [pool.submit(attempt, target) for target in self.targets]
            for done, _ in enumerate(as_completed(futures), 1):
                progress(done, len(futures))
            return [future.result() for future in futures]
        except BaseException:
            self.client.pace.stop()
            raise
        finally:
            pool.shutdown(cancel_futures=True)
