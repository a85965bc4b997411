"""What a test such as `split == "test"` says of a variable, in the branch where it holds or fails."""

from typing import NamedTuple

from holdout_guard.references.evaluation.values import Site, String, Unknown, Value, elements
from holdout_guard.references.paths import has_hole


class Narrowed(NamedTuple):
    value: Value  # empty if the branch cannot be taken
    chosen_at: Site | None  # where the name that selects this branch was given


def narrowed(left: Value, right: Value, *, equal: bool) -> Narrowed:
    """`right` is a value, or a list of values."""
    wanted = [atom for item in elements(right) for atom in item]
    if not wanted or not all(map(_is_known, wanted)):
        return Narrowed(left, None)
    texts = {atom.text for atom in wanted if isinstance(atom, String)}
    kept: Value = ()
    for atom in left:
        if isinstance(atom, String) and _is_known(atom):
            is_certain = equal or len(right) == 1
            kept += (atom,) if (atom.text in texts) == equal or not is_certain else ()
        elif not equal:
            kept += (atom,)
        elif texts == {""}:  # A string of which a part is known is not empty.
            kept += () if isinstance(atom, String) and atom.text[1:] else (String(""),)
        else:
            kept += tuple(wanted) if isinstance(atom, Unknown) and len(texts) == 1 else (atom,)
    chosen = (atom.chosen_at for atom in kept if isinstance(atom, String) and equal)
    return Narrowed(kept, next(filter(None, chosen), None))


def _is_known(atom: object) -> bool:
    return isinstance(atom, String) and not has_hole(atom.text)
