"""Put the guard into many repositories, or see where it has drifted.

Works in temporary clones, and by default only shows each diff. With --apply it pushes the branch
holdout-guard/rollout and, on GitHub, opens or updates one pull request.
"""

import os
import sys
from argparse import ArgumentParser, Namespace
from collections import Counter

from holdout_guard.adopt.init import workflows
from holdout_guard.adopt.init.baseline import Baseline, presets
from holdout_guard.adopt.init.options import InitOptions, check_options
from holdout_guard.cli.arguments import add_format, add_source
from holdout_guard.cli.output.json_report import print_json
from holdout_guard.cli.output.terminal import progress_bar, say, table
from holdout_guard.content.text import decode_text
from holdout_guard.core.errors import CannotCheck, UsageError
from holdout_guard.core.files import read_file
from holdout_guard.github.client import Client


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("repos", nargs="*", metavar="REPO", help="a path or a clone URL")
    parser.add_argument("--from", dest="lists", action="append", default=[], metavar="FILE", help="one REPO a line")
    about = "a GitHub organisation; archived repositories and forks are skipped"
    parser.add_argument("--org", action="append", default=[], metavar="NAME", help=about)
    parser.add_argument("--baseline", metavar="FILE", help=f"what every policy must ask; or: {', '.join(presets())}")
    parser.add_argument("--owner", action="append", default=[], help="for sets that have none; repeatable")
    add_source(parser)
    parser.add_argument("--protect", action="store_true", help="also the rulesets that `protect` sets")
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--apply", action="store_true", help="push, and open pull requests")
    mode.add_argument("--check", action="store_true", help="exit 1 where a default branch falls short")
    add_format(parser)


def run(arguments: Namespace) -> int:
    urls = [*arguments.repos, *(url for path in arguments.lists for url in _listed(path))]
    if not urls and not arguments.org:
        raise UsageError("name repositories: as paths or URLs, with --from FILE, or with --org NAME")
    baseline = Baseline(arguments.baseline) if arguments.baseline else None
    source = arguments.source or workflows.own_source()
    options = InitOptions(owners=arguments.owner, source=source, baseline=baseline, keeps_owners=True)
    check_options(options)
    for name in ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY"):
        os.environ.pop(name, None)  # These would point a clone's git commands at the caller's repository.
    try:
        from holdout_guard.adopt.rollout.fleet import Rollout, named_target, organisation
    except ImportError as error:
        raise CannotCheck(f"GitPython could not be loaded: {str(error).splitlines()[0]}") from None

    client = Client()
    found = [named_target(client, url) for url in urls]
    found += [target for name in arguments.org for target in organisation(client, name)]
    targets = list({(t.project.full_name.lower() if t.project else t.url): t for t in found}.values())
    if not targets:
        raise CannotCheck("the token sees no repository there that is neither archived nor a fork")
    with progress_bar("Repositories") as progress:
        results = Rollout(client, options, apply=arguments.apply, protect=arguments.protect).run(targets, progress)
    states = Counter(result.state for result in results)
    if arguments.format == "json":
        print_json({"repos": [result._asdict() for result in results]})
    else:
        for result in (result for result in results if result.diff and not arguments.check):
            say(f"=== {result.repo}", result.diff.replace("\r", "").expandtabs(), "")
        say(*table([["Repository", "State", ""], *([r.repo, r.state, r.detail] for r in results)]), "")
        hint = ". Nothing was changed: --apply pushes" if states["outdated"] else ""
        say(", ".join(f"{count} {state}" for state, count in states.most_common()) + f"{hint}.")
    if source is None:
        say("Warning: with no --source, the pinned versions were not compared.", stream=sys.stderr)
    elif not workflows.revision(source):
        say("Warning: --source is not pinned: add @COMMIT.", stream=sys.stderr)
    return 1 if arguments.check and states["outdated"] else 3 if states["failed"] else 0


def _listed(path: str) -> list[str]:
    raw = sys.stdin.buffer.read() if path == "-" else read_file(path) if os.path.isfile(path) else None
    if raw is None:
        raise UsageError(f"there is no file {path}")
    lines = (line.partition(" #")[0].strip().strip(",;").strip("\"'") for line in decode_text(raw).split("\n"))
    return [line for line in lines if line and not line.startswith(("#", "```"))]
