"""Say whether B is better than A, by pairing the outcomes of two reads case by case.

Both reads must have been made in this clone, with a result that says how each case came out. This is no
read, and shows no case's outcome. It adds a note to the log, since the counts tell a little about the set.
"""

import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator

from holdout_guard.cli.arguments import add_format
from holdout_guard.cli.opening import open_repository
from holdout_guard.cli.output.json_report import print_json
from holdout_guard.cli.output.terminal import say, tell
from holdout_guard.core.errors import UsageError
from holdout_guard.core.wording import plural
from holdout_guard.ledger.ledger import Ledger
from holdout_guard.ledger.opening import open_ledger
from holdout_guard.record.quotation import provenance
from holdout_guard.standing.comparison import PairedReads, compare
from holdout_guard.standing.standing import Standing


def configure(parser: ArgumentParser) -> None:
    parser.usage = "%(prog)s [SET] READ_A READ_B [--format {text,json}]"
    about = "a read's id, as `log` lists it, or the start of one; SET is not needed where there is one"
    parser.add_argument("words", nargs="*", metavar="READ", help=about)
    add_format(parser)


def run(arguments: Namespace) -> int:
    if len(arguments.words) not in (2, 3):
        raise UsageError(
            "give two reads, as in: holdout-guard compare 9f2c41 51aa0c. `holdout-guard log` lists their ids"
        )
    name = arguments.words[0] if len(arguments.words) == 3 else None
    id_a, id_b = arguments.words[-2:]
    with open_repository() as repository:
        ledger = open_ledger(repository, name)
        comparison = compare(Standing(ledger), id_a, id_b)
        tell(comparison.warnings, sys.stderr)
        if arguments.format == "json":
            paired = comparison.paired
            print_json(paired._asdict() | {"difference": paired.difference, "interval": paired.interval, "p": paired.p})
        else:
            say(*_lines(comparison, ledger))
    return 0


def _lines(comparison: PairedReads, ledger: Ledger) -> Iterator[str]:
    paired = comparison.paired
    low, high = paired.interval
    for letter, read in (("A", comparison.a), ("B", comparison.b)):
        yield f"{letter}: {read.outcome} {provenance(read, ledger.masked)}"
    yield f"Of {plural(paired.n, 'case')}, only A got {paired.a_only:,} right, and only B got {paired.b_only:,}."
    yield f"B less A is {paired.difference:+.3f} (95% interval {low:+.3f} to {high:+.3f}; p = {paired.p:.3g})."
    if paired.p < 0.05:
        better = "B" if paired.difference > 0 else "A"
        yield f"{better} is better: chance alone seldom gives such a gap."
    else:
        yield "These cases cannot tell the two apart: chance alone could give such a gap."
    yield f"This cost no read, and added a note to the log. Commit {ledger.held_out.log}"
