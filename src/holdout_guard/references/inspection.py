"""Parses and evaluates a file that got past the prefilter, and describes each reference in it."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from holdout_guard.content.file_types import language_of
from holdout_guard.content.text import decode_text
from holdout_guard.core.paths import folder_of
from holdout_guard.core.tree import Blob, Entry
from holdout_guard.references import budget, syntax
from holdout_guard.references.evaluation.evaluator import Project
from holdout_guard.references.evaluation.hits import Hits
from holdout_guard.references.evaluation.relevance import Relevance
from holdout_guard.references.hints import Hint, is_record, is_stubbed_test
from holdout_guard.references.languages.config import keys_and_values, read_config, read_line, read_text
from holdout_guard.references.languages.dispatch import Program
from holdout_guard.references.matching import PathMatcher
from holdout_guard.references.modules import Modules
from holdout_guard.references.prefilter import ReferencePrefilter
from holdout_guard.references.targets import Target

_OWN_NAME = r"(?i)holdout[-_]guard(?:\.read\(\s*+[\"'][\w.-]++|(?: log)? [a-z]++ \w[\w.-]*+)?"
_MOST_LINES = 21  # that format version 1 took into one fingerprint


class Reference(NamedTuple):
    path: str
    entry: Entry
    line: int | None
    fact: str  # It is followed by ', the held-out set "NAME"', and quotes nothing from the file.
    hint: Hint | None  # With one, it is only a warning.
    # These hold the file's content, for fingerprints only.
    spelling: str  # the names and strings of the expression, and of the place where it stands
    former: Iterable[tuple[int, str]]  # each text by which format version 1 may have known it, and where it starts


class Inspector:
    def __init__(self, target: Target, sources: Mapping[str, Entry], prefilter: ReferencePrefilter) -> None:
        self._target, self._prefilter = target, prefilter
        self._modules = Modules(target, sources, prefilter.for_windows())
        self._matcher = PathMatcher(target)
        self._project = Project(self._matcher, self._modules)

    def link(self, blob: Blob) -> Iterator[Reference]:
        destination = decode_text(blob.read())
        if match := self._matcher.as_link(blob.path, destination):
            fact = f"links to {match.place}"
            yield Reference(blob.path, blob.entry, None, fact, None, destination, [(0, destination)])

    def is_in_repository(self, path: str, module: str) -> bool:
        """For a module that the script at this path imports."""
        return bool(self._modules.imported(syntax.Import((1, 1), "javascript", module), folder_of(path))[0])

    def file(self, blob: Blob, text: str) -> tuple[list[Reference], bool]:
        """Also says whether a part was read only as tokens. Raises OverBudget."""
        with budget.for_one_file():
            program = self._modules.parse(blob, text)
            try:
                hits = self._project.hits(blob.path, program.body, self._relevance(blob.path, program))
            except RecursionError:  # An expression is nested too deeply, so the text is searched for paths.
                hits = self._project.hits(blob.path, read_text(program.text))
            return list(self._described(blob, program, hits, 1)), hits.is_partly_unparsed

    def _relevance(self, path: str, program: Program) -> Relevance | None:
        """Only where the parser knows each function's lines, and its variables are all declared."""
        if (language := language_of(path)) not in ("python", "javascript", "typescript", "tsx", "go", "rust"):
            return None

        def passes(text: str) -> bool:
            return self._prefilter.occur_in(path, text.encode("utf-8", "replace"), language)

        return Relevance(self._target, self._modules.sources, program.text, passes)

    def row(self, blob: Blob, row: str, number: int) -> list[Reference]:
        """One line of a table or of JSON Lines. Its values are data, so none is a setting for a program."""
        with budget.for_one_file():
            if language_of(blob.path) == "jsonl":
                body = read_config(blob.path, row.replace("\n", " "), "jsonl", number)
            else:
                body = read_line(row, number, table=True)
            return list(self._described(blob, Program(body, row), self._project.hits(blob.path, body), number))[:1]

    def _described(self, blob: Blob, program: Program, hits: Hits, first: int) -> Iterator[Reference]:
        is_grep = self._target.held_out.match == "words"
        lines = program.text.split("\n") if hits.found or is_grep else []
        is_output = bool(hits.found) and not is_grep and is_record(blob.path, keys_and_values(program.body))
        is_stubbed = bool(hits.by_calling) and is_stubbed_test(blob.path, program.text)
        pairs = _pairs(hits) if language_of(blob.path) == "json" else None
        found: list[Reference] = []
        for site, fact, hint, source in hits.found.values():
            budget.current().spend()
            spans = [site.node.span, *hits.uses.get(source or "", ())]
            former = _FormerTexts(lines, first, spans, pairs)
            spelling = " ".join([*site.slot.label.split(), *syntax.spelling(site.node)])
            hint = hint or (
                Hint.RECORD if is_output else Hint.STUBBED if is_stubbed and site in hits.by_calling else None
            )
            hint = None if is_grep else hint
            found.append(Reference(blob.path, blob.entry, site.node.span[0], fact, hint, spelling, former))
        reported = {reference.line for reference in found}
        for number, line in enumerate(lines, first) if is_grep else ():
            if number not in reported and (mention := self._mention(line)):
                words = " ".join(re.findall(r"\w+", line))
                found.append(Reference(blob.path, blob.entry, number, mention, None, words, [(number, line)]))
        for reference in sorted(found, key=lambda reference: reference.line or 0):
            place = min(max(0, (reference.line or 0) - first), len(lines) - 1)
            yield reference._replace(line=program.numbers[place] if program.numbers else place + first)

    def _mention(self, line: str) -> str | None:
        """For `match: words`: the set's name or path anywhere, as grep would find it."""
        line = re.sub(_OWN_NAME, "", line).lower()
        target = self._target
        words = {**target.splits, **{"/".join(place.segments): place.shown for place in target.places}}
        words.update((name.lower(), target.shown) for name in target.held_out.names)
        return next((f"mentions {shown}" for word, shown in words.items() if word and word in line), None)


class _FormerTexts:
    """Version 1 hashed the lines of an expression, which need not be the one that is blamed today.

    So this gives every run of lines that overlaps one of the spans. Of JSON on one line, it hashed keys and values.
    """

    def __init__(self, lines: list[str], offset: int, spans: list[syntax.Span], pairs: str | None) -> None:
        """`offset` is the number of the first of the lines."""
        self._lines, self._offset, self._spans, self._pairs = lines, offset, spans, pairs

    def __iter__(self) -> Iterator[tuple[int, str]]:
        lines, offset = self._lines, self._offset
        for first, last in ((start - offset, end - offset) for start, end in self._spans):
            for start in range(max(0, first - _MOST_LINES + 1), min(last + 1, first + _MOST_LINES, len(lines))):
                ends = range(max(start, first), min(start + _MOST_LINES, len(lines)))
                yield from ((start + offset, " ".join(lines[start : end + 1])) for end in ends)
        if self._pairs is not None:
            yield offset, self._pairs


def _pairs(hits: Hits) -> str:
    pairs = ((site.slot.label.rpartition(" ")[2], "".join(syntax.spelling(site.node))) for site in hits.found)
    return " ".join(f"{key}: {value}" for key, value in pairs)
