"""Asks about an entity or a series in time, of which the policy says nothing."""

from collections.abc import Iterator

from holdout_guard.cases.groups.unstated import Series, SharedEntity, Unstated
from holdout_guard.core.notices import Notice, warning
from holdout_guard.core.policy import POLICY_FILE
from holdout_guard.core.wording import plural


def questions(name: str, unstated: Unstated) -> Iterator[Notice]:
    for entity in unstated.entities:
        yield _about_entity(name, entity)
    if unstated.series:
        yield _about_series(name, unstated.series)


def _about_entity(name: str, entity: SharedEntity) -> Notice:
    is_column = entity.key == "key"
    subject = f"the column `{entity.value}`" if is_column else "a part of the files' names"
    cases = plural(entity.cases, "held-out row" if is_column else "held-out file")
    return warning(
        f'{subject} behaves like an entity, such as a patient, and is on both sides of "{name}".',
        f"{entity.shared:,} of its {entity.values:,} values in the set are in training too, which touches {cases}.",
        f"A model can score by recognising them. Say under the set's `cases` in {POLICY_FILE} whether that matters:",
        *_answers(entity.key, entity.value, "each has to stay on one side", "key", "they may be on both sides"),
    )


def _about_series(name: str, series: Series) -> Notice:
    counts = f"{series.late:,} of the {plural(series.rows, 'training row')} are dated at or after the set's first."
    return warning(
        f'the rows of "{name}" and of its training data are one series in time, by `{series.field}`.',
        counts
        if series.late
        else f"None of the {plural(series.rows, 'training row')} is seen to be as late as the set.",
        f"Say under the set's `cases` in {POLICY_FILE} whether the order matters:",
        *_answers("time", series.field, "training rows must be earlier", "time", "they need not be"),
    )


def _answers(key: str, value: str, if_so: str, denied_key: str, if_not: str) -> list[str]:
    quoted = value.replace("'", "''")
    return [f"  {key}: '{quoted}'  # {if_so}", f"  {denied_key}: false  # {if_not}"]
