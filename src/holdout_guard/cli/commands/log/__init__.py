"""Show a set's log or, with a verb, extend it. No check ever rejects an entry that this appends.

verbs:
  add      own up to a read taken outside the runner
  result   give a read that has no score the figures in a result file
  note     add a remark; with --drop, excuse deleting a result file
  attest   vouch that an inherited set has steered no choice
  burn     say that it has: from now on it is a dev set
  retire   stop guarding the set; its log stays
  repair   append lost lines again, and say why they were lost
  sync     bring in the reads that only the journal or another branch has
  merge    resolve a merge conflict in a log (also git's merge driver)

`holdout-guard log VERB --help` has each verb's options.
"""

from argparse import ArgumentParser, Namespace

from holdout_guard.cli.arguments import parse
from holdout_guard.cli.commands.log import add, attest, burn, merge, note, repair, result, retire, sync
from holdout_guard.cli.opening import open_repository
from holdout_guard.cli.output.terminal import say
from holdout_guard.core.errors import UsageError
from holdout_guard.ledger.opening import open_ledgers
from holdout_guard.standing.standing import Standing

# Like a command, each is a module with `configure(parser)` and `run(arguments)`.
VERBS = {
    "add": add,
    "result": result,
    "note": note,
    "attest": attest,
    "burn": burn,
    "retire": retire,
    "repair": repair,
    "sync": sync,
    "merge": merge,
}


def configure(parser: ArgumentParser) -> None:
    parser.usage = "%(prog)s [SET]\n       %(prog)s VERB [SET] [OPTIONS]"
    parser.add_argument("words", nargs="*", metavar="SET", help="the set's name; default: every set")
    # Each verb has a parser of its own, so no word is an option here. Subparsers would not allow `log SET`.
    parser.prefix_chars = ""
    parser.set_defaults(print_help=parser.print_help)


def run(arguments: Namespace) -> int:
    words = list(arguments.words)
    verb = _take_verb(words)
    if verb:
        code: int = VERBS[verb].run(parse(f"log {verb}", VERBS[verb], words))
        return code
    if "-h" in words or "--help" in words:
        arguments.print_help()
    elif len(words) > 1 or any(word.startswith("-") for word in words):
        raise UsageError(f"`log` takes one of these verbs, then a set's name: {', '.join(VERBS)}")
    else:
        _show(words[0] if words else None)
    return 0


def _take_verb(words: list[str]) -> str | None:
    """Removes and returns the verb, which is the first word that is neither an option nor an option's value."""
    place = 0
    while place < len(words) and words[place].startswith("-"):
        is_whole = "=" in words[place] or words[place] in ("-h", "--help")
        place += 1 if is_whole else 2
    if place < len(words) and words[place] in VERBS:
        return words.pop(place)
    return None


def _show(name: str | None) -> None:
    from holdout_guard.cli.output.account import record_lines

    with open_repository() as repository:
        sections = ["\n".join(record_lines(Standing(ledger))) for ledger in open_ledgers(repository, name)]
    say("\n\n".join(sections))
