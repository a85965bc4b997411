"""Put the guard into many repositories, see where it has drifted, or see which sets can still be trusted.

Works in temporary clones, and by default only shows each diff. With --apply it pushes the branch
holdout-guard/rollout and, on GitHub, opens or updates one pull request.
"""

import os
import sys
from argparse import ArgumentParser, Namespace
from collections import Counter
from functools import partial

from holdout_guard.cli.arguments import add_format, add_source
from holdout_guard.cli.output.json_report import print_json
from holdout_guard.cli.output.terminal import progress_bar, say, say_waiting, table
from holdout_guard.content.text import decode_text
from holdout_guard.core.errors import UsageError
from holdout_guard.core.files import read_file
from holdout_guard.fleet.rollout import Rollout
from holdout_guard.fleet.targets import Fleet
from holdout_guard.github.client import Client
from holdout_guard.github.workflows.source import own_origin, warnings_about
from holdout_guard.setup.init.baseline import Baseline, presets
from holdout_guard.setup.init.options import InitOptions, check_options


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
    mode.add_argument("--status", action="store_true", help="show which sets can still be trusted, worst first")
    parser.add_argument("--html", metavar="FILE", help="with --status, also write that as one self-contained page")
    add_format(parser)


def run(arguments: Namespace) -> int:
    urls = [*arguments.repos, *(url for path in arguments.lists for url in _listed(path))]
    if not urls and not arguments.org:
        raise UsageError("name repositories: as paths or URLs, with --from FILE, or with --org NAME")
    if arguments.html and not arguments.status:
        raise UsageError("--html goes with --status")
    if arguments.html and not os.path.isdir(os.path.dirname(arguments.html) or "."):
        raise UsageError(f"there is no folder {os.path.dirname(arguments.html)} to write the page in")
    baseline = Baseline(arguments.baseline) if arguments.baseline else None
    options = InitOptions(owners=arguments.owner, source=arguments.source, baseline=baseline, keeps_owners=True)
    check_options(options)
    fleet = Fleet(Client(on_wait=say_waiting), urls, arguments.org)
    return _status(fleet, arguments) if arguments.status else _roll_out(fleet, options, arguments)


def _status(fleet: Fleet, arguments: Namespace) -> int:
    from holdout_guard.cli.output import fleet as output
    from holdout_guard.cli.output.fleet_page import page
    from holdout_guard.cli.output.status import status_data
    from holdout_guard.fleet.survey import Survey, survey

    with progress_bar("Repositories") as progress:
        look = partial(survey, fleet, arguments.source, status_data)
        surveys = fleet.each(look, lambda target, reason: Survey(target.name, "failed", reason), progress)
    if arguments.html:
        with open(arguments.html, "w", encoding="utf-8") as file:
            file.write(page(surveys))
    if arguments.format == "json":
        print_json({"repos": list(map(output.survey_data, surveys))})
    else:
        say(*output.lines(surveys))
    say(*[f"Wrote {arguments.html}"] * bool(arguments.html), stream=sys.stderr)
    if arguments.baseline or arguments.owner or arguments.protect:
        say("Warning: --status takes no account of --baseline, --owner or --protect.", stream=sys.stderr)
    return 3 if any(one.state == "failed" for one in surveys) else 0


def _roll_out(fleet: Fleet, options: InitOptions, arguments: Namespace) -> int:
    source = options.source or own_origin().source
    options = options._replace(source=source, updates_workflow=True)
    with progress_bar("Repositories") as progress:
        results = Rollout(fleet, options, apply=arguments.apply, protect=arguments.protect).run(progress)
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
    else:
        say(*warnings_about(source), stream=sys.stderr)
    return 1 if arguments.check and states["outdated"] else 3 if states["failed"] else 0


def _listed(path: str) -> list[str]:
    raw = sys.stdin.buffer.read() if path == "-" else read_file(path) if os.path.isfile(path) else None
    if raw is None:
        raise UsageError(f"there is no file {path}")
    lines = (line.partition(" #")[0].strip().strip(",;").strip("\"'") for line in decode_text(raw).split("\n"))
    return [line for line in lines if line and not line.startswith(("#", "```"))]
