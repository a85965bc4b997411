"""Say whether the guard is really on. Exit 1 names what is off, and exit 3 what could not be seen."""

from argparse import ArgumentParser, Namespace

from holdout_guard.cli.arguments import add_format, add_repo
from holdout_guard.cli.opening import open_repository
from holdout_guard.cli.output.json_report import print_json, report_data
from holdout_guard.cli.output.terminal import say, table
from holdout_guard.core.finding import Finding, Outcome, Report, Unchecked
from holdout_guard.core.policy import Policy
from holdout_guard.github.workflows.faults import check_workflow
from holdout_guard.github.workflows.other_ci import other_ci
from holdout_guard.ledger.opening import working_policy
from holdout_guard.owners.guarded import RELEASE_WORKFLOW
from holdout_guard.policy.load import valid_policy
from holdout_guard.setup.doctor.check import Check
from holdout_guard.setup.doctor.clone import in_clone


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("--github", action="store_true", help="also ask GitHub about Actions, protection and owners")
    add_repo(parser)
    add_format(parser)


def run(arguments: Namespace) -> int:
    with open_repository() as repository:
        policy = (valid_policy(repository.head_tree) or Policy()) if repository.bare else working_policy(repository)
        asks_github = arguments.github or arguments.repo
        service = None if asks_github else other_ci(repository)
        checks = list(in_clone(repository, policy, service))
        if asks_github:
            from holdout_guard.github.hosts import project_of
            from holdout_guard.setup.doctor.github import on_github

            workflow = check_workflow(repository.head_tree, repository.default_branch())
            releases = repository.head_tree.entry(RELEASE_WORKFLOW) is not None
            checks += on_github(project_of(repository, arguments.repo), policy, workflow, releases=releases)
    report = Report(_outcome(check) for check in checks if check.state != "ok")
    if arguments.format == "json":
        print_json(report_data(report) | {"checks": [check._asdict() for check in checks]})
        return report.exit_code
    rows = [row for c in checks for row in ([c.state, c.name, c.detail], *[["", "", f"fix: {c.fix}"]] * bool(c.fix))]
    off = ", ".join(dict.fromkeys(check.name for check in checks if check.state == "off"))
    more = " in this clone. Whether GitHub requires it: holdout-guard doctor --github"
    if service:
        more = f" in this clone. Whether {service.title} requires the job before a merge was not checked."
    scope = "" if asks_github or repository.bare else more
    verdicts = {0: f"The guard is on{scope or '.'}", 1: f"Off: {off}.", 3: "Not everything could be seen."}
    say(*table(rows), "", verdicts[report.exit_code])
    return report.exit_code


def _outcome(check: Check) -> Outcome:
    if check.state == "unknown":
        return Unchecked(check.name, check.detail)
    return Finding(check.name, check.detail, check.fix, "error" if check.state == "off" else "warning")
