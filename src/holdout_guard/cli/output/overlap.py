"""What `overlap` found."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from holdout_guard.cases.hits import CaseHit
from holdout_guard.cases.index import CaseIndex
from holdout_guard.content.gaps import GapKind
from holdout_guard.core.notices import Notice, warning
from holdout_guard.core.wording import listing, plural
from holdout_guard.overlap.cleaning import Cleaned
from holdout_guard.overlap.survey import CorpusSurvey

_MOST_SHOWN = 20  # records of one file


def as_json(survey: CorpusSurvey, cleaned: Cleaned | None) -> dict[str, Any]:
    index = survey.index
    report = {
        "version": 1,
        "set": survey.reader.held_out.name,
        "cases": None if index.opaque else len(index),
        "recognisable": index.recognisable,
        "contaminated": len({hit.case for _, hit in survey.found}),
        "examined": {"files": survey.files, "records": survey.records},
        "found": [_found(index, path, hit) for path, hit in survey.found],
        "unchecked": list(_unchecked(survey)),
    }
    if cleaned is not None:
        report["written"] = cleaned.written
    return report


def _found(index: CaseIndex, path: str, hit: CaseHit) -> dict[str, Any]:
    case_path, case = index.place(hit.case)
    return {
        "case": case,
        "case_path": case_path,
        "path": path,
        "record": hit.line,
        "kind": hit.kind,
        "score": hit.score,
    }


def _unchecked(survey: CorpusSurvey) -> Iterator[dict[str, str]]:
    index = survey.index
    for gap in (*index.gaps, *survey.gaps):
        where = f"line {gap.line}: " if gap.line else ""
        taken = ", so it was taken as plain text" if gap.kind is GapKind.MALFORMED else ""
        yield {"path": gap.path, "reason": f"{where}{gap.cause}{taken}"}
    for path in index.opaque:
        yield {"path": path, "reason": "its cases cannot be read, so only a copy of the whole file could be found"}
    if not index.recognisable:
        name = survey.reader.held_out.name
        reason = f'no case of "{name}" can be told apart from other data, so no copy could be found'
        yield {"path": next(iter(index.files)), "reason": reason}


def as_text(report: dict[str, Any], folder: str | None) -> Iterator[str]:
    """Yields the lines that say what the JSON report does. `folder` is that of `--clean`."""
    yield from _copy_lines(report["found"])
    for gap in report["unchecked"]:
        yield f"not checked: {gap['path']}: {gap['reason']}"
    yield from _summary(report, folder)


def _copy_lines(copies: list[dict[str, Any]]) -> Iterator[str]:
    counts: Counter[str] = Counter()
    for copy in copies:
        path = copy["path"]
        counts[path] += 1
        if counts[path] <= _MOST_SHOWN:
            score = f" ({copy['score']:.2f})" if copy["score"] < 1 else ""
            yield f"{path}, record {copy['record']}: {copy['kind']}{score}: case {copy['case']} of {copy['case_path']}"
    for path, count in counts.items():
        if count > _MOST_SHOWN:
            yield f"{path}: and {count - _MOST_SHOWN:,} more, which --format json lists"


def _summary(report: dict[str, Any], folder: str | None) -> Iterator[str]:
    cases, examined = report["cases"], report["examined"]
    scope = f"{plural(examined['records'], 'record')} in {plural(examined['files'], 'file')}"
    the_set = f'the {plural(cases, "case") if cases else "cases"} of "{report["set"]}"'
    if report["found"]:
        contaminated = report["contaminated"]
        share = f" ({contaminated / cases:.1%})" if cases else ""
        yield f"Searched {scope}, and found {contaminated:,} of {the_set}{share}."
        by_kind = Counter(copy["kind"] for copy in report["found"])
        kinds = listing([f"{count:,} {kind}" for kind, count in by_kind.items()])
        advice = "" if folder else " To write these files without them, add --clean FOLDER."
        yield f"Copies: {kinds}.{advice}"
    else:
        yield f"Searched {scope}, and found none of {the_set}."
    if cases and 0 < report["recognisable"] < cases:
        others = cases - report["recognisable"]
        yield f"{others:,} of the cases could not be sought, because they are too short or too like other cases."
    if "written" in report:
        yield f"Wrote {plural(len(report['written']), 'file')} to {folder}."


def cleaning_warnings(cleaned: Cleaned) -> Iterator[Notice]:
    """Yields a warning for each guess that cleaning made about which files belong together."""
    for shards in cleaned.shards:
        yield warning(
            f"{listing(shards)} are equally long, and were taken for shards and cleaned singly. "
            "If their lines belong together, rename them so that they differ by more than a number"
        )
    if cleaned.labels:
        yield warning(f"these were taken for the labels of copied pictures, and left out: {listing(cleaned.labels)}")
    for group in cleaned.in_step:
        yield warning(f"the same records were taken from these parallel files: {listing(group)}")
