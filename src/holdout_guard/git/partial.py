"""A partial clone fetches each absent blob with a process of its own, unless they are asked for together."""

import os
from collections.abc import Sequence
from functools import cached_property

from holdout_guard.git.process import QUIET_FETCH, Git, newline_terminated

WORTH_ASKING = 8  # objects


class Prefetcher:
    def __init__(self, git: Git, common_dir: str) -> None:
        self._git = git
        self._packs = os.path.join(common_dir, "objects", "pack")

    @property
    def is_partial(self) -> bool:
        return os.path.isdir(self._packs) and any(name.endswith(".promisor") for name in os.listdir(self._packs))

    def forget(self) -> None:
        """Drops what is known to be absent, after a fetch."""
        vars(self).pop("_absent", None)

    @cached_property
    def _absent(self) -> set[str]:
        if not self.is_partial or self._git.env.get("GIT_NO_LAZY_FETCH") == "1":
            return set()
        listed = self._git.text("rev-list", "--objects", "--all", "--quiet", "--missing=print")
        return {line.removeprefix("?") for line in listed.split()}

    def lacks(self, oid: str) -> bool:
        return oid in self._absent

    def unobtainable(self, oids: Sequence[str]) -> set[str]:
        """Returns the objects that are still absent once they have been asked for."""
        if self._absent.isdisjoint(oids):
            return set()
        self.fetch(oids, least=1)
        self.forget()
        return self._absent.intersection(oids)

    def fetch(self, oids: Sequence[str], least: int = WORTH_ASKING) -> None:
        """Fetches the absent ones among `least` or more objects. A failure shows only when they are then read."""
        if len(oids) < least:
            return
        wanted = self._absent.intersection(oids)
        if not wanted:
            return
        self._absent.difference_update(wanted)
        remote = self._promisor_remote()
        if remote is None:  # Fetching with a filter would write a promisor into the repository's settings.
            return
        command = ("-c", "fetch.negotiationAlgorithm=noop", *QUIET_FETCH, "--filter=blob:none", "--stdin")
        self._git.attempt(*command, remote, input=newline_terminated(wanted))

    def _promisor_remote(self) -> str | None:
        settings = self._git.optional("config", "--get-regexp", r"^remote\..*\.promisor$")
        if not settings:
            return self._git.optional("config", "--get", "extensions.partialClone")
        return settings.split()[0].removeprefix("remote.").removesuffix(".promisor")
