"""The fuzzers' seeds, and the inputs with which they have found a fault."""

import numpy as np
import pytest
from arrays import npy
from targets import SEEDS, TARGETS, attempt

FOUND = [
    ("log", b"\xfe\xff\0a\0"),  # UTF-16 cut in mid-character: an appended entry came out garbled
    ("tool_call", b'{"toolName": "bash", "toolArgs": "{ ls; }"}'),  # a group of commands was taken for JSON
    ("shell", b"cat ~\0"),
    ("arrays", b"\0" + npy(np.array([0xFFFFFFFF, 65], "u4").view("U2"))),  # a character beyond Unicode
    ("arrays", b"\0" + npy(np.zeros(2, "M8[D]")).replace(b"M8[D]'", b"M8'   ")),  # times with no unit
]


@pytest.mark.parametrize(("name", "data"), FOUND)
def test_a_fault_that_was_found_stays_fixed(name, data):
    attempt(TARGETS[name], data)


@pytest.mark.parametrize("name", TARGETS)
def test_the_seeds_are_valid_input(name):
    assert SEEDS[TARGETS[name]]
    for seed in SEEDS[TARGETS[name]]:
        TARGETS[name](seed)
