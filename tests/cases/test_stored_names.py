"""Users' policies hold fingerprints, and their freezes hold digests. The values here must never change."""

from types import SimpleNamespace

import pytest

from holdout_guard.cases.digests import described
from holdout_guard.cases.former_fingerprints import former_fingerprints
from holdout_guard.cases.reader import CaseReader
from holdout_guard.content.storage import Content, Origin
from holdout_guard.core.policy import Cases

HELD_OUT = SimpleNamespace(cases=Cases(), allow=[])
FILES = {
    "a.jsonl": '{"id": 1, "q": "Who signs for a café\'s parcel at night?", "a": "The porter does, if he is in."}',
    "a.csv": "depth,day,ph,label\n12.75,17/03/2024,7.125,a\n1234.5,2024-04-02,6.875,b\n",
    "a.txt": "Who signs for a parcel at night?\n火车晚点以后怎样申请退票\n",
    "a.md": "Who signs for a parcel\nat night?",
}
# For each file: the fingerprints of its cases, those that version 1 may have given its first case, and the digests.
STORED = {
    "a.jsonl": (["8c2e61673280"], [], ["af064648864fd8b6"]),
    "a.csv": (["9abd40eb8375", "5617c0dc64c8"], [], ["cf210262394797de", "c82e14f6b0d11a3f"]),
    "a.txt": (["6b2ac18df0f9", "9f5f5ed66ae5"], ["06f265c05851"], ["f0d16524411f350c", "8efd3935fa7db807"]),
    "a.md": (["6b2ac18df0f9"], ["f2178599484f", "71c3ba883305"], ["f0d16524411f350c"]),
}


def reader_of(path):
    content = Content((path, None), path, path, iter([FILES[path].encode()]), Origin.GIT)
    return CaseReader(HELD_OUT, [content], 1)


@pytest.mark.parametrize("path", FILES)
def test_a_case_keeps_the_names_that_were_stored(path):
    fingerprints, former, digests = STORED[path]
    cases = list(reader_of(path).cases())
    assert [case.fingerprint.hex() for case in cases] == fingerprints
    assert former_fingerprints(cases[0].former) == former
    assert [digest.hex() for digest in described(reader_of(path), HELD_OUT, 10).each_digest()] == digests
