"""Each `quoted_in` document carries an up-to-date block that says how its number came about.

"74% on the held-out set" means one thing after one read and another after twenty, or after the data was
changed between two. The block puts that beside the number: the latest release's score with its n, its
subject and its commit, what has changed since, and the number of reads. For a `once` set it shows every
run, and a stale block is an error.

  holdout-guard report --write    writes the block; move it, with its two marker lines, next to the number
"""

from collections.abc import Iterator

from holdout_guard.content.text import decode_text
from holdout_guard.core.change import Mode
from holdout_guard.core.errors import FormatError
from holdout_guard.core.finding import Finding, Outcome
from holdout_guard.core.policy import HeldOutSet
from holdout_guard.record import disclosure
from holdout_guard.record.verify import system_differs
from holdout_guard.rules.context import Context


def check(context: Context) -> Iterator[Outcome]:
    for held_out in context.live_sets:
        for path in held_out.quoted_in:
            yield from _check_document(context, held_out, path)


def _check_document(context: Context, held_out: HeldOutSet, path: str) -> Iterator[Finding]:
    fix = context.policy.command("report", held_out) + " --write"
    is_staged = context.mode is Mode.STAGED
    finding = Finding("disclosure", "", fix, "warning" if is_staged else "error", held_out.name, path)
    text = decode_text(context.tree.read(path) or b"")
    try:
        blocks = disclosure.find_blocks(text, held_out.name, path)
    except FormatError as error:
        yield finding._replace(message=error.cause, line=error.line, fix=f"mend the markers, then: {fix}")
        return
    if not blocks:
        yield finding._replace(message=f'lacks the disclosure block of the set "{held_out.name}"')
    for start, end in blocks:
        block, stale = text[start:end], finding._replace(line=text.count("\n", 0, start) + 1)
        # A hook first tries what is quick to work out. Only a block that differs from that is worth the rest.
        is_quick = context.mode.is_hook and not context.concerns(held_out.system)
        wanted = _disclosure(context, held_out, quick=is_quick)
        if is_quick and not disclosure.says_the_same(block, wanted.block) and not wanted.has_first_wording(block):
            wanted = _disclosure(context, held_out, quick=False)
        if disclosure.says_the_same(block, wanted.block):
            continue
        if not wanted.has_first_wording(block):
            message = f'the disclosure block of "{held_out.name}" no longer matches its log'
            severity = finding.severity if held_out.once else "warning"
            yield stale._replace(message=message, severity=severity, evidence=(block, wanted.block))
        elif wanted.first_wording_misleads:
            message = f'the disclosure block of "{held_out.name}" does not say all that is known of its score'
            yield stale._replace(message=message, severity="warning")


def _disclosure(context: Context, held_out: HeldOutSet, *, quick: bool) -> disclosure.Disclosure:
    log, count = context.log(held_out), context.count(held_out, verified=not quick)
    return disclosure.Disclosure(
        held_out, log, count, lambda: not quick and system_differs(context.policy, held_out, context.tree)
    )
