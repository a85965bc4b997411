"""Count, for each example, how many of the models that never trained on it fired.

TABLE has the pools' key, `model` (a pool's name) and `fired`, or a `continuation` that is searched for
the policy's `target`. Rows with different `prompt` kinds are counted apart.
"""

import os
from argparse import ArgumentParser, Namespace
from typing import Any

from holdout_guard.check import changes
from holdout_guard.check.consensus import ExampleVotes, consensus
from holdout_guard.cli.arguments import add_format
from holdout_guard.cli.opening import open_repository
from holdout_guard.cli.output.json_report import print_json
from holdout_guard.cli.output.terminal import say, table
from holdout_guard.core.errors import UsageError
from holdout_guard.ledger.opening import working_policy

_OWN_MODEL = {True: "fired", False: "silent", None: "-"}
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
        examples = consensus(changes.worktree(repository), pool, arguments.table)
    has_kinds = any(example.prompt for example in examples)
    if arguments.format == "json":
        print_json({"examples": [_as_json(example, has_kinds) for example in examples]})
    else:
        first_columns = [pool.key, "prompt"] if has_kinds else [pool.key]
        header = [*first_columns, "pool", "flag", "own pool's model"]
        say(*table([header, *(_row(example, has_kinds) for example in examples)]), "", *_MEANING)
    return 0


def _as_json(example: ExampleVotes, has_kinds: bool) -> dict[str, Any]:
    data = example._asdict()
    if not has_kinds:
        del data["prompt"]
    if not example.also_in:
        del data["also_in"]
    return data


def _row(example: ExampleVotes, has_kinds: bool) -> list[str]:
    row = [str(example.key)]
    if has_kinds:
        row.append(example.prompt or "-")
    pools = " and ".join([example.pool, *example.also_in]) if example.pool else "none"
    return [*row, pools, f"{example.fired} of {example.of}", _OWN_MODEL[example.own_pool_fired]]
