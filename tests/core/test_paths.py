import pytest

from holdout_guard.core.paths import PathSet


@pytest.mark.parametrize(
    ("pattern", "inside", "outside"),
    [
        ("a/b", "a/b/c", "a/bc"),
        ("a/*.csv", "a/x.csv", "a/b/x.csv"),
        ("a/**/x?.csv", "a/x1.csv", "b/a/x1.csv"),
        ("a/v[0-9]/", "a/v1/x", "a/vx/x"),
        ("p/[id].tsx", "p/[id].tsx", "p/x.tsx"),
        ("*a" * 30 + "b", "a" * 30 + "b", "a" * 200),
    ],
)
def test_path_patterns(pattern, inside, outside):
    assert inside in PathSet([pattern])
    assert outside not in PathSet([pattern])
