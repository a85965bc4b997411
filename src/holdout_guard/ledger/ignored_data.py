"""What a new freeze says of the data that git ignores, and how that differs from what the last one said."""

from collections import Counter
from collections.abc import Collection, Mapping

from holdout_guard.cases.parts import parts_of_cases
from holdout_guard.cases.reader import case_paths
from holdout_guard.core.paths import folder_of
from holdout_guard.core.tree import Tree
from holdout_guard.ledger.ledger import Ledger
from holdout_guard.record.unnamed import by_pattern, covering_pattern, data_outside_git, described, hashed_files
from holdout_guard.record.verify import OutsideGit


class IgnoredData:
    def __init__(self, ledger: Ledger, tree: Tree, earlier: OutsideGit, besides: Collection[str]) -> None:
        """`besides` holds the files that the freeze lists in some other way."""
        self._held_out, self._earlier = ledger.held_out, earlier
        self._tracked = ledger.policy.data(ledger.held_out, tree)
        here = [p for p in data_outside_git(ledger.policy, ledger.held_out, tree, ledger.disk) if p not in besides]
        self._cases = set(case_paths(ledger.held_out, [*here, *earlier.named, *self._tracked]))
        if ledger.held_out.recipients:  # All its cases are in git, and plaintext beside them is a fault.
            parts = set(parts_of_cases(ledger.held_out, [*here, *self._tracked], tree, ledger.disk.read))
            here = [path for path in here if path not in parts]
        self._files = hashed_files(ledger.disk, here)
        self.on_disk = {path: file.sha256 for path, file in self._files.items()}

        patterns = ledger.held_out.paths.patterns
        self.named = self._named_and_absent() | {path: self.on_disk[path] for path in here if path in patterns}
        self.unnamed = {
            pattern: described({path: self._files[path] for path in paths}, self._cases)
            for pattern, paths in by_pattern((path for path in here if path not in patterns), patterns).items()
            if paths
        }
        self.absent = [pattern for pattern in earlier.unnamed if self._is_absent(pattern)]
        self.unnamed |= {pattern: earlier.unnamed[pattern] for pattern in self.absent}

    def _named_and_absent(self) -> dict[str, str]:
        """A file that is absent keeps its old hash, unless its folder has others."""
        if self._held_out.recipients:
            return {}
        folders = {folder_of(path) for path in self.on_disk}
        return {path: sha for path, sha in self._earlier.named.items() if folder_of(path) not in folders}

    def _is_absent(self, pattern: str) -> bool:
        """Whether this machine lacks the files, which then keep their hashes. A stray file does not replace cases."""
        if self._held_out.recipients or pattern not in self._held_out.paths:
            return False
        present = by_pattern(self.on_disk, [pattern])[pattern]
        return not (self._cases.intersection(present) if self._earlier.unnamed[pattern].cases else present)

    def forget_tracked(self, hashes: Collection[str]) -> None:
        """Files that seemed absent are not, if git holds them now."""
        for pattern in [p for p in self.absent if not set(self.unnamed[p].hashes).isdisjoint(hashes)]:
            self.absent.remove(pattern)
            del self.unnamed[pattern]

    @property
    def count(self) -> int:
        return len(self.named) + sum(len(files.hashes) for files in self.unnamed.values())

    def changes(self, before: Mapping[str, str], after: Mapping[str, str]) -> list[str]:
        """The files that differ. One of the policy's paths stands for unnamed ones that are gone, or were swapped."""
        earlier = {pattern: files for pattern, files in self._earlier.unnamed.items() if pattern not in self.absent}
        left = Counter(sha for files in earlier.values() for sha in files.hashes)
        changed = []
        for path in sorted({path for path, _ in before.items() ^ after.items()}):
            if path not in before and left[after[path]]:
                left[after[path]] -= 1
            else:
                changed.append(path)
        for pattern, files in earlier.items():
            now = self.unnamed.get(pattern)
            is_swapped = now and sorted(now.hashes) == sorted(files.hashes) and now.names != files.names
            is_gone = any(left[sha] for sha in files.hashes)
            if (is_swapped or is_gone) and not by_pattern(changed, [pattern])[pattern]:
                changed.append(pattern)
        return changed

    def storable(self, paths: list[str]) -> list[str]:
        """For the log, each ignored file is replaced by the policy's path that covers it."""
        ignored = {*self.on_disk, *self._earlier.named} - self._tracked.keys()
        names = (covering_pattern(path, self._held_out.paths) if path in ignored else path for path in paths)
        return list(dict.fromkeys(name or "an ignored file" for name in names))
