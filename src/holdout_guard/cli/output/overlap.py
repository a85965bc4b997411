"""What `overlap` found."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from holdout_guard.content.gaps import GapKind
from holdout_guard.core.wording import listing, plural
from holdout_guard.overlap.survey import Survey

_MOST_SHOWN = 20  # records of one file


def as_json(survey: Survey, written: list[str] | None) -> dict[str, Any]:
    index, name = survey.index, survey.reader.held_out.name
    found = []
    for path, hit in survey.found:
        case_path, case = index.place(hit.case)
        found.append(
            {
                "case": case,
                "case_path": case_path,
                "path": path,
                "record": hit.line,
                "kind": hit.kind,
                "score": hit.score,
            }
        )
    unchecked = []
    for gap in (*index.gaps, *survey.gaps):
        where = f"line {gap.line}: " if gap.line else ""
        taken = ", so it was taken as plain text" if gap.kind is GapKind.MALFORMED else ""
        unchecked.append({"path": gap.path, "reason": f"{where}{gap.cause}{taken}"})
    if not index.recognisable:
        reason = f'no case of "{name}" can be told apart from other data, so no copy could be found'
        unchecked.append({"path": next(iter(index.files)), "reason": reason})
    return {
        "version": 1,
        "set": name,
        "cases": len(index),
        "recognisable": index.recognisable,
        "contaminated": len({hit.case for _, hit in survey.found}),
        "examined": {"files": survey.files, "records": survey.records},
        "found": found,
        "unchecked": unchecked,
        **({} if written is None else {"written": written}),
    }


def as_text(report: dict[str, Any], folder: str | None) -> Iterator[str]:
    shown: Counter[str] = Counter()
    for found in report["found"]:
        shown[found["path"]] += 1
        if shown[found["path"]] <= _MOST_SHOWN:
            score = f" ({found['score']:.2f})" if found["score"] < 1 else ""
            case = f"case {found['case']} of {found['case_path']}"
            yield f"{found['path']}, record {found['record']}: {found['kind']}{score}: {case}"
    for path, count in shown.items():
        if count > _MOST_SHOWN:
            yield f"{path}: and {count - _MOST_SHOWN:,} more, which --format json lists"
    yield from (f"not checked: {gap['path']}: {gap['reason']}" for gap in report["unchecked"])
    cases, examined = report["cases"], report["examined"]
    scope = f"{plural(examined['records'], 'record')} in {plural(examined['files'], 'file')}"
    the_set = f'the {plural(cases, "case")} of "{report["set"]}"'
    if report["found"]:
        kinds = listing([f"{count:,} {kind}" for kind, count in Counter(f["kind"] for f in report["found"]).items()])
        count = report["contaminated"]
        yield f"Searched {scope}, and found {count:,} of {the_set} ({count / cases:.1%})."
        yield f"Copies: {kinds}." + ("" if folder else " To write these files without them, add --clean FOLDER.")
    else:
        yield f"Searched {scope}, and found none of {the_set}."
    if 0 < report["recognisable"] < cases:
        others = cases - report["recognisable"]
        yield f"{others:,} of the cases could not be sought, because they are too short or too like other cases."
    if "written" in report:
        yield f"Wrote {plural(len(report['written']), 'file')} to {folder}."
