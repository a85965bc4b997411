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
from types import ModuleType

from holdout_guard.cli.arguments import add_sets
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
    add_sets(parser)


def choose(words: list[str]) -> tuple[str, ModuleType] | None:
    """Returns the verb that is among the words, with its module, and removes it from them.

    Subparsers could not do this, since they would not allow `log SET`.
    """
    if verb := _take_verb(words):
        return verb, VERBS[verb]
    if "-h" in words or "--help" in words:
        return None
    if len(words) > 1 or any(word.startswith("-") for word in words):
        raise UsageError(f"`log` takes one of these verbs, then a set's name: {', '.join(VERBS)}")
    return None


def _take_verb(words: list[str]) -> str | None:
    """Removes and returns the verb, which is the first word that is neither an option nor an option's value."""
    place = 0
    while place < len(words) and words[place].startswith("-"):
        is_whole = "=" in words[place] or words[place] in ("-h", "--help")
        place += 1 if is_whole else 2
    if place < len(words) and words[place] in VERBS:
        return words.pop(place)
    return None


def run(arguments: Namespace) -> int:
    from holdout_guard.cli.output.account import record_lines

    with open_repository() as repository:
        sections = ["\n".join(record_lines(Standing(ledger))) for ledger in open_ledgers(repository, arguments.set)]
    say("\n\n".join(sections))
    return 0
