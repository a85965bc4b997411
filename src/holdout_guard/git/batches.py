"""Lets several scanners share each blob that git reads."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping

from holdout_guard.core.tree import Blob, Entry, File, Tree
from holdout_guard.git.trees import StoredTree

Progress = Callable[[int, int], None]  # blobs done, and in all
_BATCH_BYTES, _BATCH_BLOBS = 64 << 20, 1500


class BatchedTree(Tree):
    """A tree whose scanners are served from one batch of blobs in memory, so that git reads each blob once."""

    def __init__(self, tree: StoredTree) -> None:
        self._tree = tree
        self.cache = tree.cache
        self.missing: list[str] = []  # a path for each blob that this clone lacks
        self._batch: dict[str, list[bytes]] = {}

    def entry(self, path: str) -> Entry | None:
        return self._tree.entry(path)

    def under(self, folder: str) -> Mapping[str, Entry]:
        return self._tree.under(folder)

    def differences(self, other: Tree) -> Collection[str]:
        return self._tree.differences(other)

    def sizes(self, files: Iterable[File]) -> list[int]:
        return self._tree.sizes(files)

    def blobs(self, files: Iterable[File]) -> Iterator[Blob]:
        others = []
        for path, entry in files:
            if (chunks := self._batch.get(entry.oid)) is None:
                others.append((path, entry))
            else:
                yield Blob(path, entry, sum(map(len, chunks)), iter(chunks))
        yield from self._tree.blobs(others)

    def batches(self, files: Collection[File], progress: Progress) -> Iterator[list[File]]:
        by_blob: dict[str, list[File]] = {}
        for file in files:
            by_blob.setdefault(file[1].oid, []).append(file)
        sizes = self._tree.objects.present(list(by_blob))
        self.missing += [by_blob[oid][0][0] for oid in by_blob if oid not in sizes]
        batch: list[str] = []
        weight = 0
        for done, (oid, size) in enumerate(sizes.items(), 1):
            batch.append(oid)
            weight += size
            if weight > _BATCH_BYTES or len(batch) >= _BATCH_BLOBS or done == len(sizes):
                held = [oid for oid in batch if sizes[oid] <= _BATCH_BYTES]  # a larger one is streamed
                contents = self._tree.objects.stream(held)
                self._batch = {oid: list(chunks) for (_, chunks), oid in zip(contents, held, strict=True)}
                yield [file for oid in batch for file in by_blob[oid]]
                progress(done, len(sizes))
                batch, weight = [], 0
