"""Finds the lines of code and configuration that would let a program reach a held-out set."""

import re
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from itertools import chain
from typing import TYPE_CHECKING, NamedTuple

from holdout_guard.content.file_types import PROGRAMS, language_of
from holdout_guard.content.text import decode_text, is_binary
from holdout_guard.core.paths import folder_of, is_junk_file
from holdout_guard.core.policy import HeldOutSet, Policy
from holdout_guard.core.tree import Blob, Entry, Tree
from holdout_guard.references.hints import is_output_file
from holdout_guard.references.paths import ROOT, normal
from holdout_guard.references.prefilter import ReferencePrefilter
from holdout_guard.references.targets import Target

if TYPE_CHECKING:
    from holdout_guard.references.imports import Imports

LARGEST = 64 << 20  # of a file that must be read whole, and of one line of a table
_OVERLAP = 1024
_MOST_LINES = 20
_BY_LINE = ("table", "jsonl")
_OWN_NAME = r"(?i)holdout[-_]guard(?:\.read\(\s*+[\"'][\w.-]++|(?: log)? [a-z]++ \w[\w.-]*+)?"


class Reference(NamedTuple):
    path: str
    entry: Entry
    line: int | None
    fact: str  # It is followed by ', the held-out set "NAME"', and quotes nothing from the file.
    text: str  # the offending content, for fingerprints only


class Unread(NamedTuple):
    """A file that may hold a reference and could not be scanned."""

    path: str
    reason: str


class ReferenceScanner:
    def __init__(self, tree: Tree, policy: Policy, held_out: HeldOutSet) -> None:
        self._tree, self._policy, self._held_out = tree, policy, held_out
        self._target = Target(tree, policy, held_out)

    def scan(self, files: Mapping[str, Entry]) -> Iterator[Reference | Unread]:
        """Files of the tree: a few, or all of them. Waived files are scanned like any other."""
        if files:
            kept = self._tree.narrow(files, self._prefilter.for_search())
            near = {path: files[path] for path in filter(self._prefilter.is_on_the_way, files)}
            yield from self.scan_versions(sorted({**kept, **near}.items()))

    def scan_versions(self, files: Iterable[tuple[str, Entry]]) -> Iterator[Reference | Unread]:
        """Versions of files from any commit, judged against the set as this tree has it."""
        for blob in self._tree.blobs(file for file in files if self._is_judged(*file)):
            yield from self._link(blob) if blob.entry.is_symlink else self._file(blob)

    def _is_judged(self, path: str, entry: Entry) -> bool:
        held_out = self._held_out
        if path in held_out.paths or path in held_out.runners or path in held_out.results:
            return False
        if path in self._policy.records or is_junk_file(path) or _is_our_own(path):
            return False
        if entry.is_symlink:
            return True
        language = language_of(path)
        if language in ("prose", "listing"):
            return False
        return language in PROGRAMS or held_out.match == "words" or not is_output_file(path, language)

    @cached_property
    def _sources(self) -> dict[str, Entry]:
        """The programs that may name the set, and from which others may import."""
        sources = self._tree.select(self._held_out.runners)
        for waiver in self._held_out.allow:
            sources.update(self._tree.select(waiver.path))
        return {path: entry for path, entry in sources.items() if language_of(path) in PROGRAMS}

    @cached_property
    def _prefilter(self) -> ReferencePrefilter:
        return ReferencePrefilter(self._target, {name for path in self._sources for name in _module_names(path)})

    @cached_property
    def _imports(self) -> "Imports":
        from holdout_guard.references.imports import Imports

        return Imports(self._target, self._sources)

    def _link(self, blob: Blob) -> Iterator[Reference]:
        destination = decode_text(blob.read())
        path = destination if destination.startswith("/") else f"{ROOT}/{folder_of(blob.path)}/{destination}"
        segments = normal(path)
        if self._target.as_path("/".join(segments) if path[0] == ROOT else path, ""):
            place = self._target.shown_for("/".join(segments[1:]).lower())
            yield Reference(blob.path, blob.entry, None, f"links to {place}", destination)

    def _file(self, blob: Blob) -> Iterator[Reference | Unread]:
        first = next(blob.chunks, b"")
        binary = is_binary(first)
        if binary and language_of(blob.path) not in PROGRAMS:
            return
        language = language_of(blob.path, first[:200].decode("latin-1"))
        imports, wide = language in PROGRAMS or language == "yaml", not binary and b"\0" in first[:64]  # as in UTF-16
        chunks = chain([first], blob.chunks)
        if language in _BY_LINE and not wide:
            yield from self._rows(blob, chunks)
        elif blob.size > LARGEST:
            tail = b""
            for chunk in chunks:
                tail = tail[-_OVERLAP:] + (chunk.replace(b"\0", b"") if wide else chunk)
                if self._prefilter.occur_in(blob.path, tail, imports=imports):
                    yield Unread(blob.path, f"it may name the set, and is over {LARGEST >> 20} MB")
                    return
        else:
            raw = b"".join(chunks)
            content = decode_text(raw).encode("utf-8", "replace") if wide else raw.replace(b"\0", b"")
            if language in _BY_LINE:
                yield from self._rows(blob, iter([content]))
            elif self._prefilter.occur_in(blob.path, content, imports=imports):
                yield from self._text(blob, decode_text(raw))

    def _text(self, blob: Blob, text: str) -> Iterator[Reference]:
        from holdout_guard.references.dispatch import parse_file

        facts, lines, numbers = parse_file(self._target, blob.path, text)
        if facts.imports:
            self._imports.judge(facts)
        if self._held_out.match == "words":
            for number, line in enumerate(lines, 1):
                facts.hit(number, number, self._mention(line))
        for number, (end, fact) in sorted(facts.hits.items()):
            number = max(1, min(number, len(lines)))
            spelled = lines[number - 1 : min(max(end, number), number + _MOST_LINES)]
            place = numbers[number - 1] if numbers else number
            yield Reference(blob.path, blob.entry, place, fact, " ".join(line.strip() for line in spelled))

    def _rows(self, blob: Blob, chunks: Iterator[bytes]) -> Iterator[Reference | Unread]:
        """A file whose lines stand alone is streamed, whatever its size."""
        number, rest = 1, b""
        for chunk in chain(chunks, [b"\n"]):
            block, newline, rest = (rest + chunk).rpartition(b"\n")
            if len(rest) > LARGEST:
                yield Unread(blob.path, f"line {number} is over {LARGEST >> 20} MB long")
                return
            if self._prefilter.occur_in(blob.path, block, imports=False):
                for offset, row in enumerate(block.split(b"\n")):
                    if self._prefilter.occur_in(blob.path, row, imports=False):
                        yield from self._row(blob, decode_text(row), number + offset)
            number += block.count(b"\n") + len(newline)

    def _row(self, blob: Blob, row: str, number: int) -> Iterator[Reference]:
        from holdout_guard.references.dispatch import parse_row

        facts = parse_row(self._target, blob.path, row, number)
        if self._held_out.match == "words":
            facts.hit(number, number, self._mention(row))
        for _, fact in list(facts.hits.values())[:1]:
            yield Reference(blob.path, blob.entry, number, fact, row.strip())

    def _mention(self, line: str) -> str | None:
        """For `match: words`: the set's name or path anywhere, as grep would find it."""
        line = re.sub(_OWN_NAME, "", line).lower()
        target = self._target
        words = {**target.splits, **{"/".join(place.segments): place.shown for place in target.places}}
        words.update((name.lower(), target.shown) for name in self._held_out.names)
        return next((f"mentions {shown}" for word, shown in words.items() if word and word in line), None)


def _is_our_own(path: str) -> bool:
    return path.rpartition("/")[2] in (".holdout-guard.yaml", ".holdout-guard.yml")


def _module_names(path: str) -> list[str]:
    """What a file that imports this one must spell."""
    folder, _, name = path.rpartition("/")
    stem = name.rpartition(".")[0] or name
    package = [folder.rpartition("/")[2]] if folder else []
    if stem == "__init__":
        return [*package, ". import"]
    if stem == "index":
        return [*package, "/index", '."', ".'", './"', "./'"]
    return package if stem == "mod" or name.endswith(".go") else [stem]
