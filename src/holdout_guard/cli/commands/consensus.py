"""Count, for each example, how many of the models that never trained on it fired.

TABLE has the pools' key, `model` (a pool's name) and `fired`, or a `continuation` that is searched for
the policy's `target`. Rows with different `prompt` kinds are counted apart.
"""

import os
from argparse import ArgumentParser, Namespace

from holdout_guard.check import changes
from holdout_guard.check.consensus import Flag, consensus
from holdout_guard.cli.arguments import add_format
from holdout_guard.cli.opening import open_repository
from holdout_guard.cli.output.json_report import print_json
from holdout_guard.cli.output.terminal import say, table
from holdout_guard.core.errors import UsageError
from holdout_guard.ledger.opening import working_policy

_MEANING = (
    "A flag counts the models that never trained on the example; its own pool's model is shown for contrast only.",
    "A count is not a probability, and 0 is not a clearance: it says only that no model fired.",
)


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("pools", metavar="POOLS", help="the name under `pools` in the policy")
    parser.add_argument("table", metavar="TABLE", help="what each model said of each example")
    add_format(parser)


def run(arguments: Namespace) -> int:
    if not os.path.isfile(arguments.table):
        raise UsageError(f"there is no file {arguments.table}")
    with open_repository() as repository:
        pools = working_policy(repository).pools
        if arguments.pools not in pools:
            raise UsageError(f"the policy has no pools {arguments.pools!r}; it has: {', '.join(pools) or 'none'}")
        pool = pools[arguments.pools]
        flags = consensus(changes.worktree(repository), pool, arguments.table)
    has_kinds = any(flag.prompt for flag in flags)
    if arguments.format == "json":
        keys = ("key", "pool", "fired", "of", "own_pool_fired", *["prompt"] * has_kinds)
        examples = [
            {key: getattr(flag, key) for key in keys} | ({"also_in": flag.also_in} if flag.also_in else {})
            for flag in flags
        ]
        print_json({"examples": examples})
    else:
        header = [pool.key, *["prompt"] * has_kinds, "pool", "flag", "own pool's model"]
        say(*table([header, *(_row(flag, has_kinds) for flag in flags)]), "", *_MEANING)
    return 0


def _row(flag: Flag, has_kinds: bool) -> list[str]:
    own = {True: "fired", False: "silent", None: "-"}[flag.own_pool_fired]
    pools = " and ".join([flag.pool, *flag.also_in]) if flag.pool else "none"
    return [str(flag.key), *[flag.prompt or "-"] * has_kinds, pools, f"{flag.fired} of {flag.of}", own]
