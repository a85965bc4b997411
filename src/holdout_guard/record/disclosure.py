"""The block that a `quoted_in` document carries. It depends on what is committed, and never on the clone or the day."""

import re
from collections.abc import Callable, Iterator

from holdout_guard.content.formats.markdown import code, escaped
from holdout_guard.content.text import appended, unicode_codec
from holdout_guard.core.errors import FormatError
from holdout_guard.core.policy import COPY_PREFIX, HeldOutSet
from holdout_guard.core.wording import plural
from holdout_guard.record.count import Count, count
from holdout_guard.record.log import Log
from holdout_guard.record.quotation import provenance, quotation
from holdout_guard.record.runs import CAVEATS, Run, change_words


def _markers(name: str) -> tuple[str, str]:
    return f"<!-- holdout-guard:{name} -->", f"<!-- /holdout-guard:{name} -->"


class Disclosure:
    def __init__(self, held_out: HeldOutSet, log: Log, verified: Count, system_differs: Callable[[], bool]) -> None:
        # A shallow clone must write the block that a whole one does. If the renewal is false, a whole one says so.
        self.count = count(log, None) if verified.doubt and verified.doubt.needs_history else verified
        self.held_out, self.quoted = held_out, quotation(held_out, log, self.count, system_differs)

    def statements(self) -> Iterator[str]:
        runs, quoted = self.count.runs, self.quoted
        if quoted:
            release = ", as a release" * quoted.is_release
            score = f"**{escaped(quoted.run.outcome)}** {provenance(quoted.run, code)}{release}"
            yield " ".join([f"{self._name}: {score}.", *quoted.notes])
            yield ""
        which = f" This score is from read {quoted.number}." if quoted and runs[1:] else ""
        name = "The set" if quoted else self._name
        if not runs:
            yield f"{name} has not been read."
        elif self.held_out.once:
            yield from (f"{name} is locked, and was read {self._times}:", "")
            yield from (f"{place}. {_run_line(run)}" for place, run in enumerate(runs, 1))
        else:
            unscored = " has no score to quote. It" * (not quoted)
            yield f"{name}{unscored} was read {self._times}{self._between}.{which}"
        yield from self._closing()

    def _first_wording(self) -> Iterator[str]:
        """The statements as format version 1 has them. Users' documents hold these, so they must never change."""
        runs = self.count.runs
        if not runs:
            yield f"{self._name} has not been read."
        elif self.held_out.once:
            yield f"{self._name} is locked, and was read {self._times}:"
            for place, run in enumerate(runs, 1):
                yield f"{place}. {run.day}: **{run.outcome}**. {_reasons(run)}"
        else:
            last = self._last_scored
            latest = f"**{last.outcome}** on {last.day}" if last else "no score recorded"
            yield f"{self._name}: {latest}. It was read {self._times}{self._between}."
        yield from self._closing()

    @property
    def _name(self) -> str:
        return f"Held-out set {code(self.held_out.name)}"

    @property
    def _times(self) -> str:
        return plural(len(self.count.runs), "time")

    @property
    def _between(self) -> str:
        changed = frozenset().union(*(run.changed for run in self.count.runs))
        return f"; between reads, {change_words(changed)}" if self.count.runs[1:] else ""

    @property
    def _last_scored(self) -> Run | None:
        return next((run for run in reversed(self.count.runs) if run.score is not None), None)

    def _closing(self) -> Iterator[str]:
        if self.count.ended:
            yield from ("", f"The set is {self.count.ended}, and gives no further independent score.")
        if copies := adopted_copies(self.held_out):
            yield from ("", f"Contamination: {plural(len(copies), 'file')} outside the set held copies of its cases.")

    def _enclosed(self, statements: Iterator[str]) -> str:
        opening, closing = _markers(self.held_out.name)
        return "\n".join([opening, "", *statements, "", closing])

    @property
    def block(self) -> str:
        return self._enclosed(self.statements())

    def has_first_wording(self, block: str) -> bool:
        return says_the_same(block, self._enclosed(self._first_wording()))

    @property
    def first_wording_misleads(self) -> bool:
        """Whether it gives a score that is not the one to quote, or leaves out a reason to doubt that one."""
        quoted, runs = self.quoted, self.count.runs
        if quoted and (quoted.run.caveats or quoted.data_changed or quoted.system not in ("unchanged", "untracked")):
            return True
        if self.held_out.once:
            return any(run.score is not None and not run.merged for run in runs)
        return self._last_scored is not (quoted and quoted.run)

    def written_into(self, raw: bytes, path: str, *, reword: bool = False) -> bytes:
        """The document with its blocks up to date, or with one added at the end. No other byte changes."""
        encoding = unicode_codec(raw)
        text = raw.decode(encoding, "surrogateescape")
        if not (spans := find_blocks(text, self.held_out.name, path)):
            return appended(raw, [""] * bool(raw) + self.block.split("\n"))
        for start, end in reversed(spans):
            stays = not reword and self.has_first_wording(text[start:end]) and not self.first_wording_misleads
            if not stays and not says_the_same(text[start:end], self.block):
                text = text[:start] + self.block.replace("\n", "\r\n" if "\r\n" in text else "\n") + text[end:]
        return text.encode(encoding, "surrogateescape")


def _run_line(run: Run) -> str:
    outcome = f"**{escaped(run.outcome)}**" if run.is_quotable or run.score is None else "A thresholdout answer"
    if not run.merged:
        outcome = "A read from a branch that is not merged"
    release = ", as a release" * run.read.flag("release")
    return " ".join(
        [f"{outcome} {provenance(run, code)}{release}.", *map(CAVEATS.__getitem__, run.caveats), _reasons(run)]
    )


def _reasons(run: Run) -> str:
    texts = (escaped(text) for key in ("reason", "rerun_reason") if (text := run.read.text(key)))
    since = f" Since the run before, {change_words(run.changed)}." if run.changed else ""
    return f"Reason: {'; run again because: '.join(texts) or 'none given'}.{since}"


def adopted_copies(held_out: HeldOutSet) -> list[str]:
    waivers = (waiver for waiver in held_out.allow if any(line.startswith(COPY_PREFIX) for line in waiver.lines or ()))
    return sorted({waiver.path.patterns[0] for waiver in waivers})


def says_the_same(one: str, other: str) -> bool:
    """A formatter may wrap and indent the block."""
    return one.split() == other.split()


def find_blocks(text: str, name: str, path: str) -> list[tuple[int, int]]:
    spans, opened = [], None
    for marker in re.finditer(rf"<!-- ?(/?)holdout-guard:{re.escape(name)} ?-->", text):
        if bool(marker[1]) == (opened is None):
            at = marker.start() if opened is None else opened
            raise FormatError(path, text.count("\n", 0, at) + 1, "this marker of the disclosure block has no partner")
        if opened is None:
            opened = marker.start()
        else:
            spans.append((opened, marker.end()))
            opened = None
    if opened is not None:
        raise FormatError(path, text.count("\n", 0, opened) + 1, f"the block is not closed by {_markers(name)[1]}")
    return spans
