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
from holdout_guard.rules.context import Context, Focus


def check(context: Context, held_out: HeldOutSet, focus: Focus) -> Iterator[Outcome]:
    for path in held_out.quoted_in:
        yield from _check_document(context, held_out, path, focus)


def _check_document(context: Context, held_out: HeldOutSet, path: str, focus: Focus) -> Iterator[Finding]:
    fix = context.policy.command("report", held_out) + " --write"
    base = Finding("disclosure", "", fix, "warning" if context.mode is Mode.STAGED else "error", held_out.name, path)
    text = decode_text(context.tree.read(path) or b"")
    try:
        blocks = disclosure.find_blocks(text, held_out.name, path)
    except FormatError as error:
        yield base._replace(message=error.cause, line=error.line, fix=f"mend the markers, then: {fix}")
        return
    if not blocks:
        yield base._replace(message=f'lacks the disclosure block of the set "{held_out.name}"')
    for start, end in blocks:
        block = text[start:end]
        wanted = _wanted(context, held_out, block, focus)
        if disclosure.says_the_same(block, wanted.block):
            continue
        stale = base._replace(line=text.count("\n", 0, start) + 1)
        if not wanted.has_first_wording(block):
            message = f'the disclosure block of "{held_out.name}" no longer matches its log'
            severity = base.severity if held_out.once else "warning"
            yield stale._replace(message=message, severity=severity, evidence=(block, wanted.block))
        elif wanted.first_wording_misleads:
            message = f'the disclosure block of "{held_out.name}" does not say all that is known of its score'
            yield stale._replace(message=message, severity="warning")


def _wanted(context: Context, held_out: HeldOutSet, block: str, focus: Focus) -> disclosure.Disclosure:
    """Works out what the block should say.

    Given a focus, the system has not changed. A block that agrees with the log alone is then not worth the rest.
    """
    log = context.log(held_out)
    if focus is not None:
        by_log = disclosure.Disclosure(held_out, log, context.count(held_out), lambda: False)
        if disclosure.says_the_same(block, by_log.block) or by_log.has_first_wording(block):
            return by_log
    count = context.count(held_out, verified=True)
    return disclosure.Disclosure(held_out, log, count, lambda: system_differs(context.policy, held_out, context.tree))
