"""The block that a `quoted_in` document carries. It depends on the policy and the log, never on today's date."""

import re
from collections.abc import Iterator

from holdout_guard.content.markdown import code, escaped
from holdout_guard.content.text import appended, unicode_codec
from holdout_guard.core.errors import FormatError
from holdout_guard.core.policy import COPY_PREFIX, HeldOutSet
from holdout_guard.core.wording import plural
from holdout_guard.state.log import Log
from holdout_guard.state.runs import Run, change_words, runs


def _markers(name: str) -> tuple[str, str]:
    return f"<!-- holdout-guard:{name} -->", f"<!-- /holdout-guard:{name} -->"


def block(held_out: HeldOutSet, log: Log) -> str:
    opening, closing = _markers(held_out.name)
    return "\n".join([opening, "", *statements(held_out, log), "", closing])


def statements(held_out: HeldOutSet, log: Log) -> Iterator[str]:
    history = runs(log)
    name, count = f"Held-out set {code(held_out.name)}", plural(len(history), "time")
    scored = [run for run in history if run.score is not None]
    if not history:
        yield f"{name} has not been read."
    elif held_out.once:
        yield f"{name} is locked, and was read {count}:"
        yield ""
        yield from (f"{place}. {_run_line(run)}" for place, run in enumerate(history, 1))
    else:
        latest = f"**{scored[-1].outcome}** on {scored[-1].day}" if scored else "no score recorded"
        changed = frozenset().union(*(run.changed for run in history))
        between = f"; between reads, {change_words(changed)}" if history[1:] else ""
        yield f"{name}: {latest}. It was read {count}{between}."
    if log.ended:
        yield from ("", f"The set is {log.ended}, and gives no further independent score.")
    if copies := adopted_copies(held_out):
        yield from ("", f"Contamination: {plural(len(copies), 'file')} outside the set held copies of its cases.")


def _run_line(run: Run) -> str:
    reasons = "; run again because: ".join(
        escaped(text) for key in ("reason", "rerun_reason") if (text := run.read.text(key))
    )
    since = f" Since the run before, {change_words(run.changed)}." if run.changed else ""
    return f"{run.day}: **{run.outcome}**. Reason: {reasons or 'none given'}.{since}"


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


def with_block(raw: bytes, held_out: HeldOutSet, log: Log, path: str) -> bytes:
    """The document with its blocks up to date, or with one added at the end. No other byte changes."""
    encoding = unicode_codec(raw)
    text = raw.decode(encoding, "surrogateescape")
    wanted = block(held_out, log)
    if not (spans := find_blocks(text, held_out.name, path)):
        return appended(raw, [""] * bool(raw) + wanted.split("\n"))
    for start, end in reversed(spans):
        if not says_the_same(text[start:end], wanted):
            text = text[:start] + wanted.replace("\n", "\r\n" if "\r\n" in text else "\n") + text[end:]
    return text.encode(encoding, "surrogateescape")
