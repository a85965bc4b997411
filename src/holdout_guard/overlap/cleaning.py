"""Writes each input again without the records that were found."""

import os
from collections.abc import Sequence
from functools import partial

from holdout_guard.content.gaps import Gap, GapKind
from holdout_guard.core.errors import FormatError, UsageError
from holdout_guard.core.files import file_chunks, new_file
from holdout_guard.overlap.corpus import Input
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

    def write(self, survey: Survey) -> list[str]:
        """Returns the files written. One that could not be wholly searched, or cannot be rewritten, is left out."""
        dropped: dict[Input, dict[str, set[int]]] = {}
        for path, hit in survey.found:
            dropped.setdefault(survey.input_of[path], {}).setdefault(path, set()).update(
                range(hit.line, hit.last_line + 1)
            )
        unread = {survey.input_of.get(gap.path) for gap in survey.gaps if gap.kind is not GapKind.MALFORMED}
        is_set_read = survey.index.recognisable and not survey.index.unread
        written = []
        for one in (one for one in survey.inputs if is_set_read and one not in unread):
            output = os.path.join(self._folder, one.name)
            try:
                if not os.path.isfile(one.path):
                    raise FormatError(one.path, None, "it is a pipe, and cannot be read a second time")
                with new_file(output) as file:
                    write_without(
                        one.path, partial(file_chunks, one.path), dropped.get(one, {}), file, survey.wanted(one)
                    )
                written.append(output)
            except FormatError as error:
                survey.gaps.append(
                    Gap(one.path, GapKind.UNREADABLE, f"it was searched, but not written: {error.cause}")
                )
        return written
