"""Show or extend a set's log.

log [SET]                      show it
log retire [SET] --reason T    stop guarding the set; its log stays
log repair [SET] --reason T    append lost lines again, and say why they were lost
log merge                      resolve a merge conflict in a log (also git's merge driver)
"""

from argparse import ArgumentParser, Namespace

from holdout_guard.cli.arguments import add_reason
from holdout_guard.errors import UsageError
from holdout_guard.formats.text import plural
from holdout_guard.git.repository import Repository
from holdout_guard.output.terminal import say
from holdout_guard.reads import mending
from holdout_guard.reads.ledger import need_reason, open_ledger, working_policy


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "words", nargs="*", metavar="[VERB] [SET]", help="the set's name is not needed where there is one"
    )
    add_reason(parser)
    about = "repair: also take lines from this commit, such as a tip that a force-push replaced"
    parser.add_argument("--from", dest="sources", action="append", default=[], metavar="REV", help=about)


def run(arguments: Namespace) -> int:
    verb, *names = (
        arguments.words if arguments.words[:1] in (["repair"], ["merge"], ["retire"]) else ["", *arguments.words]
    )
    with Repository() as repository:
        if verb == "merge":
            return _merge(repository, names)
        if len(names) > 1:
            raise UsageError(f"`log` has no verb {names[0]!r}: see `holdout-guard log --help`")
        ledger = open_ledger(repository, names[0] if names else None, or_former=True)
        if verb == "repair":
            restored, gap = mending.repair(ledger, need_reason(arguments.reason, "A repair"), arguments.sources)
            say(f"Appended {plural(restored, 'lost line')} and your reason to {ledger.held_out.log}, and staged it.")
            if gap:
                say(f"Older breaks could not be sought: {gap.reason}")
                return 3
        elif verb == "retire":
            ledger.append(ledger.entry("retire", reason=need_reason(arguments.reason, "log retire")))
        else:
            say(*ledger.log().lines)
    return 0


def _merge(repository: Repository, files: list[str]) -> int:
    if len(files) >= 3:
        mending.merge_driver(repository, files[1], files[2])
        return 0
    try:
        logs = {held_out.log for held_out in working_policy(repository).sets.values()}
    except UsageError:  # the policy may be in conflict too
        repository.need_work_tree("log merge")
        logs = set()
    merged = mending.resolve_conflicts(repository, logs)
    say(
        *[f"Merged {path}, with every line of both sides, and staged it." for path in merged]
        or ["No log is in conflict."]
    )
    return 0
