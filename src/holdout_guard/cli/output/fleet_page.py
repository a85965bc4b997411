"""The fleet as one page that needs no script and no other file. On a narrow screen, each row becomes a card."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from itertools import groupby

from holdout_guard.cli.output.fleet import COLUMNS, Row, headline, rows, without_sets
from holdout_guard.cli.output.markup import document, text
from holdout_guard.core.wording import plural
from holdout_guard.fleet.survey import Survey
from holdout_guard.standing.trust import Verdict

_MEANINGS = {
    Verdict.UNTRUSTED: "Do not rely on these scores. Each set is spent or contaminated, or its record is in question.",
    Verdict.FAILED: "These repositories could not be read, so nothing is known of their sets.",
    Verdict.UNGUARDED: "Nothing stops these sets from being spent unseen.",
    Verdict.DOUBTFUL: "Nothing has spent these sets, but something could not be seen or deserves a look.",
    Verdict.TRUSTED: "These sets are independent and guarded, and their record holds.",
    Verdict.RETIRED: "These sets are no longer in use.",
}
_STYLE = """
body { max-width: 1180px; } h2 { font-size: 1.2rem; margin: 2.2rem 0 0; color: var(--tone); }
.headline { color: var(--ink); font-size: 1.7rem; font-weight: 650; line-height: 1.25; }
.untrusted, .failed { --tone: var(--bad); } .unguarded, .doubtful { --tone: var(--data); }
.trusted { --tone: var(--good); } .retired { --tone: var(--soft); }
nav { display: flex; flex-wrap: wrap; gap: .5rem; margin-top: 1rem; }
nav a { color: var(--tone); border: 1px solid; border-radius: 1em; padding: .2em .9em; text-decoration: none; }
table { border-collapse: collapse; width: 100%; table-layout: fixed; font-size: .92rem; overflow-wrap: anywhere; }
th, td { text-align: left; vertical-align: top; padding: .45rem .8rem .45rem 0; }
thead th { color: var(--soft); font-weight: 500; } thead th:first-child { width: 25%; }
thead th:nth-child(4) { width: 18%; } thead th:nth-child(6) { width: 8%; }
tbody { border-top: 1px solid var(--line); } small { display: block; color: var(--soft); font-weight: 400; }
.why td { padding-top: 0; } ul { margin: 0; padding-left: 1.1rem; color: var(--soft); }
li::marker, strong { color: var(--tone); }
.bar { display: block; max-width: 6rem; height: 4px; margin-top: .3rem; background: var(--line); }
.bar span { display: block; height: 100%; background: var(--blue); } details { margin: 2.2rem 0; color: var(--soft); }
@media (max-width: 820px) {
  .headline { font-size: 1.35rem; } thead, td:empty { display: none; }
  table, tbody, th, .why, .why td { display: block; }
  tbody { border: 1px solid var(--line); border-left: 4px solid var(--tone); border-radius: 6px; margin: .7rem 0;
    padding: .3rem .8rem; }
  .facts { display: grid; grid-template-columns: repeat(2, minmax(0, 1fr)); } .facts th { grid-column: 1 / -1; }
  .facts td { padding: .25rem .5rem .25rem 0; } .why td { padding: .3rem 0 .5rem; }
  .facts td::before { content: attr(data-label); display: block; color: var(--soft); font-size: .8rem; }
}
"""


def page(surveys: Sequence[Survey]) -> str:
    groups = {verdict: list(group) for verdict, group in groupby(rows(surveys), lambda row: row.verdict)}
    links = (
        f'<a class="{verdict}" href="#{verdict}">{len(group):,} {verdict}</a>' for verdict, group in groups.items()
    )
    parts = [
        f'<h1>Held-out sets</h1>\n<p class="headline">{text(headline(surveys))}</p>',
        f"<p>As the default branches stood on {datetime.now(UTC):%Y-%m-%d at %H:%M} UTC. "
        "Reads on every branch are counted.</p>",
        f"<nav>{''.join(links)}</nav>",
        *(part for verdict, group in groups.items() for part in _section(verdict, group)),
    ]
    if others := without_sets(surveys):
        count = plural(len(others), "repository", "repositories")
        parts.append(f"<details><summary>{count} with no held-out set</summary>{_list(others)}</details>")
    return document("Held-out sets", _STYLE, parts)


def _section(verdict: Verdict, group: list[Row]) -> Iterator[str]:
    yield f'<section class="{verdict}" id="{verdict}"><h2>{str(verdict).capitalize()}</h2><p>{_MEANINGS[verdict]}</p>'
    headings = "".join(f'<th scope="col">{name}</th>' for name in ("Repository and set", *COLUMNS))
    yield "<table>" + f"<thead><tr>{headings}</tr></thead>" * (verdict is not Verdict.FAILED)
    for row in group:
        name = f"<small>{text(row.name)}</small>" * bool(row.name)
        cells = "".join(_cells(row)) if verdict is not Verdict.FAILED else ""
        yield f'<tbody><tr class="facts"><th scope="row">{text(row.repo)}{name}</th>{cells}</tr>'
        span = 1 + len(COLUMNS) * bool(cells)
        yield f'<tr class="why"><td colspan="{span}">{_list(row.reasons)}</td></tr>' * bool(row.reasons) + "</tbody>"
    yield "</table></section>"


def _cells(row: Row) -> Iterator[str]:
    below = {"Release score": f"<small>{text(row.score_notes)}</small>" * bool(row.score_notes)}
    if row.share_left is not None:
        below["Reads left"] = f'<span class="bar"><span style="width: {row.share_left:.0%}"></span></span>'
    for label, cell in zip(COLUMNS, row.cells, strict=True):
        shown = f"<strong>{text(cell)}</strong>" if label in row.alarming else text(cell)
        yield f'<td data-label="{label}">{shown}{below.get(label, "")}</td>'


def _list(items: Sequence[str]) -> str:
    return f"<ul>{''.join(f'<li>{text(item)}</li>' for item in items)}</ul>"
