"""Replace each file that holds a part of a case with FILE.age, so that only a key's holder can read it.

Given again, it changes the recipients. With --from, it takes back what `decrypt` wrote, with your edits.
It freezes and stages the result. The budget and the standing carry over.
"""

from argparse import ArgumentParser, Namespace

from holdout_guard.cli.arguments import add_identity, add_reason, add_set
from holdout_guard.cli.opening import open_repository
from holdout_guard.cli.output.terminal import say
from holdout_guard.core.errors import UsageError
from holdout_guard.ledger.ledger import need_reason
from holdout_guard.ledger.opening import open_ledger
from holdout_guard.vault.encryption import Options, encrypt


def configure(parser: ArgumentParser) -> None:
    add_set(parser)
    about = "all the public keys that may open the set, of age or SSH; default: those of the policy"
    parser.add_argument("--to", nargs="+", action="extend", default=[], metavar="RECIPIENT", help=about)
    add_identity(parser)
    add_reason(parser, "why; needed with --from")
    parser.add_argument("--from", dest="folder", metavar="FOLDER", help="take the plaintext from this folder")
    about = "with --from: the folder holds all-new cases, which replace the set and start its budget afresh"
    parser.add_argument("--renew", action="store_true", help=about)


def run(arguments: Namespace) -> int:
    if arguments.renew and not arguments.folder:
        raise UsageError("--renew needs --from FOLDER, with the new cases")
    reason = need_reason(arguments.reason, "A change to the data") if arguments.folder else arguments.reason
    with open_repository(arguments.identity) as repository:
        options = Options(arguments.to, (reason or "").strip(), arguments.folder, arguments.renew)
        say(*encrypt(open_ledger(repository, arguments.set), options))
    return 0
