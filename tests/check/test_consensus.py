import pytest


def test_consensus(pools):
    rows = ["17;A;yes;long", "17;b;1;long", "17;b;0;long", "17;c;0;long", "17;b;0;short", "99;a;1;long", "99;b;1;long"]
    pools.write("fired.csv", "patient_id;model;fired;prompt", *rows)
    examples = pools.must("consensus", "cohort", "fired.csv", "--format", "json").json["examples"]
    assert [tuple(example.values()) for example in examples] == [
        ("17", "a", 1, 2, True, "long"),
        ("17", "a", 0, 1, None, "short"),
        ("99", None, 2, 2, None, "long"),
    ]
    pools.append("data/b/rows.jsonl", '{"patient_id": 17}')
    first = pools.must("consensus", "cohort", "fired.csv", "--format", "json").json["examples"][0]
    assert (first["fired"], first["of"], first["also_in"]) == (0, 1, ["b"])


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("17,z,1", "`model` must be one of the pools: a, b, c"),
        ("17,a,0.7", "`fired` must be 1 or 0"),
        ("17,a,", "`fired` must be 1 or 0"),
        (",a,1", "this row has no `patient_id`"),
    ],
)
def test_consensus_does_not_guess(pools, row, cause):
    pools.write("fired.csv", "patient_id,model,fired", row)
    assert f"fired.csv:2: {cause}" in pools.refused(2, "consensus", "cohort", "fired.csv")
