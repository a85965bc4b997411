"""A policy with three pools, and their tables."""

from sandbox import POLICY

POOLS = """\
version: 1
pools:
  cohort:
    members: {a: data/a/, b: data/b/, c: data/c/}
    key: patient_id
    prompts: {paths: [prompts/], time: date, cut: cut_date, target: "TEST_[0-9]+"}
"""
HEADER = "patient_id,date,cut_date,code"


def add_pools(repo):
    repo.write(POLICY, POOLS)
    repo.write("data/a/rows.csv", "patient_id,code", "17,X", "17,Y")
    repo.write("data/b/rows.jsonl", '{"patient_id": 18}')
    repo.write("data/b/README.md", "Pool b.")
    repo.write("data/c/rows.yaml", "- patient_id: P-19")
    repo.write("prompts/p.csv", HEADER, "17,2021-01-04,2021-06-01,VISIT")
