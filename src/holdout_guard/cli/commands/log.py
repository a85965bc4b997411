"""Show or extend a set's log. No check ever rejects an entry that this appends.

log [SET]                      show it
log add [SET] --reason T       own up to a read taken outside the runner
log result [SET] --reason T    give the read --read ID the figures in --result PATH, if it has no score
log note [SET] --reason T      add a remark; with --drop, excuse deleting a result file
log attest [SET] --reason T    vouch that an inherited set has steered no choice
log burn [SET] --reason T      say that it has: from now on it is a dev set
log retire [SET] --reason T    stop guarding the set; its log stays
log repair [SET] --reason T    append lost lines again, and say why they were lost
log sync [SET]                 bring in the reads that only the journal or another branch has
log merge                      resolve a merge conflict in a log (also git's merge driver)
"""

from argparse import ArgumentParser, Namespace

from holdout_guard.cli.arguments import add_reason, from_root
from holdout_guard.cli.opening import open_repository
from holdout_guard.cli.output.terminal import progress_bar, say
from holdout_guard.core.errors import UsageError
from holdout_guard.core.wording import plural
from holdout_guard.git.repository import Repository
from holdout_guard.ledger import manual_entries, merge, repair, sync
from holdout_guard.ledger.ledger import Ledger, need_reason
from holdout_guard.ledger.opening import open_ledger, open_ledgers, working_policy
from holdout_guard.ledger.sharing import share
from holdout_guard.standing.standing import Standing

_VERBS = ("add", "result", "note", "attest", "burn", "retire", "repair", "sync", "merge")
_OPTIONS = {"at": "add", "subject": "add", "drop": "note", "from": "repair", "read": "result", "result": "result"}


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("words", nargs="*", metavar="[VERB] [SET]", help="SET is not needed where there is one")
    add_reason(parser)
    parser.add_argument("--at", metavar="DATE", help="add: when the read was taken; default: now")
    parser.add_argument("--subject", metavar="TEXT", help="add: what was scored")
    parser.add_argument("--read", metavar="ID", help="result: the read's id, or the start of it")
    parser.add_argument("--result", metavar="PATH", help="result: the harness's result file, or its folder")
    parser.add_argument("--drop", action="append", metavar="FILE", help="note: a result file that may be deleted")
    about = "repair: also take lines from this commit, such as a tip that a force-push replaced"
    parser.add_argument("--from", action="append", metavar="REV", help=about)


def run(arguments: Namespace) -> int:
    words = arguments.words
    verb, *names = words if words and words[0] in _VERBS else ["", *words]
    for option, owner in _OPTIONS.items():
        if getattr(arguments, option) is not None and verb != owner:
            raise UsageError(f"--{option} goes with `log {owner}`")
    if verb != "merge" and (len(names) > 1 or (not verb and arguments.reason)):
        raise UsageError(f"`log` takes one of these verbs, then a set's name: {', '.join(_VERBS)}")
    if verb == "merge":
        with Repository() as repository:
            return _merge(repository, names)
    name = names[0] if names else None
    with open_repository() as repository:
        if verb == "sync":
            say(*sync.sync(open_ledgers(repository, name)))
        elif verb:
            ledger = open_ledger(repository, name, or_former=True)
            return _append(ledger, verb, need_reason(arguments.reason, f"`log {verb}`"), arguments)
        else:
            from holdout_guard.cli.output.account import log_lines

            say("\n\n".join("\n".join(log_lines(Standing(ledger))) for ledger in open_ledgers(repository, name)))
    return 0


def _append(ledger: Ledger, verb: str, reason: str, arguments: Namespace) -> int:
    path = ledger.held_out.log
    if verb == "repair":
        restored, gap = repair.repair(ledger, reason, getattr(arguments, "from") or [])
        say(f"Appended {plural(restored, 'lost line')} and your reason to {path}, and staged it.")
        if gap:
            say(f"Older breaks could not be sought: {gap.reason}")
        return 3 if gap else 0
    if verb == "add":
        manual_entries.own_up(ledger, reason, arguments.at, arguments.subject)
    elif verb == "note":
        manual_entries.note(ledger, reason, [from_root(ledger.repository, file) for file in arguments.drop or ()])
    elif verb == "attest":
        with progress_bar("Reading history") as progress:
            warnings = manual_entries.attest(ledger, reason, progress)
        say(*warnings)
    elif verb == "result":
        _attach(ledger, reason, arguments)
    else:
        ledger.append(ledger.entry(verb, reason=reason))
    say(*share(ledger) if verb in ("add", "result", "burn") else ())
    standing = Standing(ledger)
    budget = "" if standing.count.ended else f", with {standing.reads_left}"
    say(f'Logged. "{ledger.held_out.name}" is {standing.name}{budget}. Commit {path}')
    return 0


def _attach(ledger: Ledger, reason: str, arguments: Namespace) -> None:
    from holdout_guard.runner.attach import attach

    if not arguments.read or not arguments.result:
        raise UsageError("`log result` needs --read ID, which `holdout-guard log` lists, and --result PATH")
    run = attach(ledger, arguments.read, arguments.result, reason, say)
    say(f"The read {run.read.id} now has the score {run.outcome}, marked as attached afterwards.")


def _merge(repository: Repository, files: list[str]) -> int:
    if len(files) >= 3:
        merge.merge_driver(repository, files[1], files[2])
        return 0
    try:
        logs = {held_out.log for held_out in working_policy(repository).sets.values()}
    except UsageError:  # the policy may be in conflict too
        repository.need_work_tree("log merge")
        logs = set()
    merged = merge.resolve_conflicts(repository, logs)
    lines = [f"Merged {path}, with every line of both sides, and staged it." for path in merged]
    say(*lines or ["No log is in conflict."])
    return 0
