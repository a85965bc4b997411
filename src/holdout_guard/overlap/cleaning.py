"""Writes each input again without the records that were found."""

import os
import stat
from collections.abc import Collection, Sequence
from contextlib import suppress
from functools import partial

from holdout_guard.content import tables
from holdout_guard.content.archives import members
from holdout_guard.content.gaps import Gap, GapKind
from holdout_guard.content.text import BinaryFile, text_of
from holdout_guard.core.errors import FormatError, UsageError
from holdout_guard.core.files import file_chunks, new_file
from holdout_guard.core.wording import listing
from holdout_guard.overlap.corpus import Input
from holdout_guard.overlap.parallel import disagree_on_line_ends, parallel_files
from holdout_guard.overlap.records import whole_records
from holdout_guard.overlap.rewriting import write_without
from holdout_guard.overlap.survey import Survey


class Cleaner:
    def __init__(self, folder: str, inputs: Sequence[Input], given: Sequence[str]) -> None:
        """Refuses before the search starts, so that no hours are lost."""
        self._folder, real = folder, os.path.realpath(folder)
        if os.path.lexists(folder) and not os.path.isdir(folder):
            raise UsageError(f"--clean takes a folder, and {folder} is a file")
        for path in given:
            own = os.path.realpath(path if os.path.isdir(path) else os.path.dirname(os.path.abspath(path)))
            if real == own or (os.path.isdir(path) and real.startswith(os.path.join(own, ""))):
                raise UsageError(f"--clean may not write into the folder of its input {path}: give another folder")
        names: dict[str, str] = {}
        for one in inputs:
            if (other := names.setdefault(one.name.lower(), one.path)) != one.path:
                raise UsageError(f"{other} and {one.path} would both be written as {one.name}: clean them one by one")
            if os.path.lexists(output := os.path.join(folder, one.name)):
                raise UsageError(f"{output} exists, and --clean replaces nothing: remove it, or give another folder")
        self.warnings: list[str] = []

    def write(self, survey: Survey) -> list[str]:
        """Returns the files written. One that could not be wholly searched, or cannot be rewritten, is left out."""
        if not survey.index.recognisable or survey.index.unread:
            return []
        unread = {survey.input_of.get(gap.path) for gap in survey.gaps if gap.kind is not GapKind.MALFORMED}
        dropped = _dropped_records(survey, unread)
        groups = parallel_files(survey.records_by_file, list(dropped))
        for shards in groups.shards:
            self.warnings.append(
                f"{listing(shards)} are equally long, and were taken for shards and cleaned singly. "
                "If their lines belong together, rename them so that they differ by more than a number"
            )
        for group in groups.parallel:
            if cause := _why_not_in_step(survey, group, unread):
                unread |= _leave_out(survey, group, cause)
            elif numbers := {number for path in group for number in dropped.get(path, ())}:
                dropped |= dict.fromkeys(group, numbers)
                self.warnings.append(f"the same records were taken from these parallel files: {listing(group)}")

        by_input: dict[Input, dict[str, set[int]]] = {}
        for path, numbers in dropped.items():
            by_input.setdefault(survey.input_of[path], {})[path] = numbers
        inputs = [one for one in survey.inputs if one not in unread]
        written = {one for one in inputs if self._write_one(survey, one, by_input.get(one, {}))}
        for group in groups.parallel:
            own = {survey.input_of.get(path) for path in group}
            if own & written and not own <= written:
                for one in _leave_out(survey, group, "not all of them could be written") & written:
                    os.unlink(self._output(one))
                    written.remove(one)
        return [self._output(one) for one in inputs if one in written]

    def _output(self, one: Input) -> str:
        return os.path.join(self._folder, one.name)

    def _write_one(self, survey: Survey, one: Input, dropped: dict[str, set[int]]) -> bool:
        try:
            if not os.path.isfile(one.path):
                raise FormatError(one.path, None, "it is a pipe, and cannot be read a second time")
            mode = stat.S_IMODE(os.stat(one.path).st_mode) | stat.S_IWUSR  # It is as private as its input.
            with new_file(self._output(one), mode) as file:
                write_without(one.path, partial(file_chunks, one.path), dropped, file, survey.wanted(one))
        except FormatError as error:
            survey.gaps.append(Gap(one.path, GapKind.UNREADABLE, f"it was searched, but not written: {error.cause}"))
            return False
        return True


def _dropped_records(survey: Survey, unread: Collection[Input | None]) -> dict[str, set[int]]:
    """Their numbers, by the path of each file or member."""
    spans: dict[str, list[range]] = {}
    for path, hit in survey.found:
        spans.setdefault(path, []).append(range(hit.line, hit.last_line + 1))
    dropped = {path: {number for span in own for number in span} for path, own in spans.items()}
    with_text = {survey.input_of[path] for path in spans if not tables.table_kind(path)}
    for one in (one for one in with_text if one not in unread and os.path.isfile(one.path)):
        for path, chunks in members(one.path, file_chunks(one.path)):
            if path in spans and not tables.table_kind(path):
                with suppress(BinaryFile):  # It is a copy as a whole.
                    dropped[path] = whole_records(text_of(path, chunks), spans[path])
    return dropped


def _why_not_in_step(survey: Survey, group: list[str], unread: Collection[Input | None]) -> str | None:
    if others := [path for path in group if path not in survey.input_of]:
        return f"{listing(others)} was not given to clean"
    if any(survey.input_of[path] in unread for path in group):
        return "not all of them could be searched"
    if disagree_on_line_ends(group, survey.records_by_file):
        return "a stray carriage return in one of them may or may not end a line"
    return None


def _leave_out(survey: Survey, group: list[str], cause: str) -> set[Input]:
    reason = f"it was searched, but not written: {listing(group)} must stay in step, and {cause}"
    searched = [path for path in group if path in survey.input_of]
    survey.gaps += [Gap(path, GapKind.UNREADABLE, reason) for path in searched]
    return {survey.input_of[path] for path in searched}
