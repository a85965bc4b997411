"""Print, as Markdown, what a reader needs in order to weigh a set's score."""

from argparse import ArgumentParser, Namespace

from holdout_guard.cli.arguments import add_set
from holdout_guard.cli.opening import open_repository
from holdout_guard.cli.output.account import Account
from holdout_guard.cli.output.terminal import say
from holdout_guard.core.errors import UsageError
from holdout_guard.ledger.opening import open_ledgers
from holdout_guard.standing.standing import Standing


def configure(parser: ArgumentParser) -> None:
    add_set(parser)
    parser.add_argument("--write", action="store_true", help="update the block in each `quoted_in` document")
    parser.add_argument("--html", metavar="FILE", help="write one self-contained page, with charts")


def run(arguments: Namespace) -> int:
    with open_repository() as repository:
        ledgers = open_ledgers(repository, arguments.set)
        if arguments.write:
            if not any(ledger.held_out.quoted_in for ledger in ledgers):
                raise UsageError("no document to write to: give the set `quoted_in: [README.md]` in the policy")
            for ledger in ledgers:
                written = ledger.refresh_documents(reword=True)
                say(*(f"{'Updated' if p in written else 'Up to date:'} {p}" for p in ledger.held_out.quoted_in))
                if ledger.held_out.quoted_in and Standing(ledger).log.lines != ledger.log().lines:
                    say("Warning: this log lacks reads that are known elsewhere. Run `holdout-guard log sync` first.")
        if arguments.html:
            from holdout_guard.cli.output.html import page

            content = page([Account(Standing(ledger)) for ledger in ledgers])
            with open(arguments.html, "w", encoding="utf-8") as file:
                file.write(content)
            say(f"Wrote {arguments.html}")
        if not arguments.write and not arguments.html:
            sections = [Account(Standing(ledger)).markdown() for ledger in ledgers]
            say("\n\n".join(sections) or "The policy has no held-out set.")
    return 0
