"""The report as one page that needs no script and no other file."""

from collections.abc import Iterator, Sequence

from holdout_guard.cli.output import charts
from holdout_guard.cli.output.account import COLUMNS, Account
from holdout_guard.cli.output.markup import document, text
from holdout_guard.cli.output.status import score_words

_STYLE = """
h2 { font-size: 1.7rem; margin: .5rem 0; }
h3 { margin: 2rem 0 0; } section { margin-bottom: 3rem; }
p.score { color: var(--ink); font-size: 1.15rem; font-weight: 600; }
.badge { font-size: .85rem; border: 1px solid; border-radius: 1em; padding: .1em .7em; vertical-align: middle;
  color: var(--data); } .badge.independent { color: var(--good); }
dl { display: grid; grid-template-columns: max-content minmax(0, 1fr); gap: .25rem 1.2rem; }
dt { color: var(--soft); } dd { margin: 0; } .wide { overflow-x: auto; }
table { border-collapse: collapse; width: 100%; font-size: .88rem; } td:first-child { white-space: nowrap; }
th, td { text-align: left; vertical-align: top; padding: .4rem .8rem .4rem 0; border-bottom: 1px solid var(--line); }
td { max-width: 22rem; } tr.freeze { color: var(--soft); }
svg { width: 100%; min-width: 560px; } text { font-size: 12px; fill: var(--soft); } text.value { fill: var(--ink); }
.grid { stroke: var(--line); } .trend { stroke: var(--blue); opacity: .45; } .score { fill: var(--blue); }
.noisy { fill: var(--paper); stroke: var(--blue); stroke-width: 2; } .unscored { stroke: var(--blue); stroke-width: 2; }
.interval { stroke: var(--blue); stroke-width: 3; opacity: .35; } .reserve { fill: var(--data); opacity: .12; }
line.freeze { stroke: var(--soft); stroke-width: 1.5; stroke-dasharray: 4 3; }
line.data { stroke: var(--data); } text.data { fill: var(--data); }
line.system { stroke: var(--system); } text.system { fill: var(--system); }
.burn { fill: none; stroke: var(--blue); stroke-width: 2; }
"""


def page(accounts: Sequence[Account]) -> str:
    title = f"Held-out record: {', '.join(account.name for account in accounts)}"
    sections = (part for account in accounts for part in _section(account))
    return document(title, _STYLE, ["<h1>Held-out record</h1>", *sections])


def _section(account: Account) -> Iterator[str]:
    standing, events = account.standing, account.events
    span, budget = charts.time_span(events), standing.budget
    yield f'<section><h2>{text(account.name)} <span class="badge {standing.name}">{standing.name}</span></h2>'
    if words := score_words(standing):
        yield f'<p class="score">{text(words[0])}</p><p>{text(" ".join(words[1:]))}</p>'
    yield "<dl>"
    yield from (f"<dt>{label.capitalize()}</dt><dd>{text(words)}</dd>" for label, words in account.summary)
    yield "</dl><h3>Scores and freezes</h3><p>Dashed lines are freezes, named for what had changed. Bars are 95% "
    yield "intervals, and ticks are reads with no score. Hollow points are never quoted: they are "
    yield "thresholdout's answers, or scores from a branch that is not merged.</p>"
    yield f'<div class="wide">{charts.score_chart(events, span)}</div>'
    yield f"<h3>Reads left</h3><p>Against today's budget of {budget.reads} {budget.each_period}.</p>"
    yield f'<div class="wide">{charts.budget_chart(events, span, budget)}</div>'
    yield '<h3>The record</h3><p>Times are UTC.</p><div class="wide"><table>'
    yield f"<tr>{''.join(f'<th>{name}</th>' for name in COLUMNS)}</tr>"
    for event in events:
        cells = "".join(f"<td>{text(cell)}</td>" for cell in event.cells)
        yield f'<tr class="{"freeze" if event.kind == "freeze" else "entry"}">{cells}</tr>'
    yield "</table></div></section>"
