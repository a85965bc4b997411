"""Finds a set that is a list of ids. Such lists are often kept among settings, where names alone would miss them."""

import re

from holdout_guard.content.file_types import language_of
from holdout_guard.setup.init.inventory import Inventory
from holdout_guard.setup.init.names import TRAIN, is_named_for_output, splits_in, twins_of

_FEWEST_IDS = 5
_ID = re.compile(r"(?!-?\d*\.\d+\b)[\w./\\@+-]+(?:[\s,][\w-]+)?")  # no measurement, and perhaps with its label


def held_out_lists(inventory: Inventory) -> list[str]:
    """Returns each list of test ids that has a list of training ids beside it."""
    found = []
    for path in inventory.data:
        if language_of(path) != "table" or is_named_for_output(path):
            continue
        twins = [twin for twin in twins_of(path) if inventory.is_data(twin) and splits_in(twin) & TRAIN]
        if any(_is_list_of_ids(twin, inventory) for twin in twins) and _is_list_of_ids(path, inventory):
            found.append(path)
    return found


def _is_list_of_ids(path: str, inventory: Inventory) -> bool:
    lines = inventory.first_lines(path)
    return len(set(lines)) == len(lines) >= _FEWEST_IDS and all(map(_ID.fullmatch, lines))
