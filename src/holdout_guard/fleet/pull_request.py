"""A rollout's pull request, written for the repository's own developers."""

from collections.abc import Iterator, Sequence

from holdout_guard.content.formats.markdown import code, escaped
from holdout_guard.core.policy import POLICY_FILE
from holdout_guard.core.wording import listing, plural
from holdout_guard.git.clone import BRANCH
from holdout_guard.github.client import Denied, field, optional, route
from holdout_guard.github.project import Project
from holdout_guard.setup.init.plan import Plan

_OPENING, _CLOSING = "<!-- holdout-guard rollout -->", "<!-- /holdout-guard rollout -->"


def title(plan: Plan) -> str:
    if plan.had_policy:
        return "Update the held-out guard"
    return "Guard the held-out set" if plan.policy.sets else "Add holdout-guard"


def body(plan: Plan, written: Sequence[str]) -> str:
    return "\n".join([_OPENING, *_paragraphs(plan, written), _CLOSING])


def _paths(paths: Sequence[str]) -> str:
    return listing([code(path[:200]) for path in paths], 30)


def _paragraphs(plan: Plan, written: Sequence[str]) -> Iterator[str]:
    yield "A held-out set is spent by the choices made while looking at it. holdout-guard checks each push and pull"
    yield f"request against `{POLICY_FILE}`, so that this cannot happen unnoticed. Files changed: {_paths(written)}.\n"
    for held_out in plan.policy.sets.values():
        budget = held_out.budget
        yield f"### The set {code(held_out.name)}\n"
        if held_out.name in plan.guessed:
            yield "> **This set is a guess**, made from names and code. If it is wrong, correct the policy on this"
            yield "> branch and run `holdout-guard freeze --reason ...`, or close this pull request.\n"
        yield f"- Data: {_paths(list(held_out.paths))}"
        guess = " (a guess)" if held_out.name in plan.proposal.guessed_runners else ""
        yield f"- The only code that may name it: {_paths(list(held_out.runners)) or 'none yet'}{guess}"
        yield f"- Changes need approval from: {_paths(held_out.owners) or 'nobody'}"
        yield f"- Budget: {plural(budget.reads, 'read')} {budget.each_period}\n"
    yield "### What changes for you\n"
    if plan.policy.sets:
        yield "- A new reference to the set, or a copy of one of its cases, fails the check. Tune on your dev set."
        yield '- To score it: `holdout-guard run --reason "..." -- COMMAND`, then commit the log, which only grows.'
        yield '- To correct a case: `git add` it, run `holdout-guard freeze --reason "..."`, and commit all together.'
    for ban in plan.policy.banned:
        yield f"- Banned in code: {escaped(ban.reason or f'the practices of the preset {ban.preset}')}"
    yield "- To hear of a fault before you push, install the tool and run `holdout-guard install` in your clone."
    if plan.broken:
        yield f"- The workflow is written afresh, since {escaped('; '.join(plan.broken.fatal_faults))}."
        yield "  If the diff removes a step of your own, put it back on this branch."
    adopted = {
        "reference": "Reach the set",
        "copy": "**Hold copies of its cases, which is contamination**",
        "banned": "Do what is banned",
    }
    if errors := [finding for finding in plan.adopted if finding.severity == "error"]:
        yield "\n### Already here\n\nThese are waived line by line, so nothing turns red. They are worth a look.\n"
    for rule, words in adopted.items():
        if paths := sorted({finding.path for finding in errors if finding.rule == rule and finding.path}):
            yield f"- {words}: {_paths(paths)}"


def open_or_update(project: Project, base: str, title: str, body: str) -> str:
    """Returns its address. Whatever people have written around our text is kept."""
    client, pulls = project.client, f"{project.path}/pulls"

    def existing() -> object:
        listed = client.pages(pulls, head=f"{project.full_name.partition('/')[0]}:{BRANCH}", state="open")
        return next((pull for pull in listed if optional(pull, "head.ref", str) in (BRANCH, None)), None)

    if (pull := existing()) is None:
        try:
            pull = client.send("POST", pulls, {"title": title, "head": BRANCH, "base": base, "body": body})
        except Denied as denied:
            if denied.status != 422 or (pull := existing()) is None:  # A 422 means that another run has just opened it.
                raise
    else:
        old = (optional(pull, "body", str) or "").replace("\r\n", "\n")
        before, found, rest = old.partition(_OPENING)
        wanted = (before if found or not old else f"{old}\n\n") + body + rest.partition(_CLOSING)[2]
        if wanted != old:
            client.send("PATCH", pulls + route(field(pull, "number", int)), {"body": wanted})
    return optional(pull, "html_url", str) or f"pull request {field(pull, 'number', int)}"
