"""The real Inspect, with its mock model, and the real pytest, from a run to a published score."""

import sys

import pytest
from reads import last_read, status, with_keys
from sandbox import CASES, DATA, LOG

TASK = f"""
import json
from inspect_ai import Task, task
from inspect_ai.dataset import Sample
from inspect_ai.model import ModelOutput, ModelUsage, get_model
from inspect_ai.scorer import includes

@task
def support(answer="billing", broken=False):
    def reply(*_):
        assert not broken
        output = ModelOutput.from_content("mockllm", answer)
        output.usage = ModelUsage()  # Otherwise Inspect downloads a tokenizer, to count.
        return output

    cases = map(json.loads, open("../{DATA}", encoding="utf-8"))
    samples = [Sample(case["question"], target=case["topic"], id=case["id"]) for case in cases]
    return Task(samples, scorer=includes(), model=get_model("mockllm/model", custom_outputs=reply))
"""
TESTS = f"""
import json, os, pytest

CASES = [json.loads(line) for line in open({DATA!r}, encoding="utf-8")]

@pytest.mark.parametrize("case", CASES, ids=lambda c: c["question"])
def test_topic(case):
    assert case["topic"] in os.environ["ANSWER"]
"""


@pytest.fixture
def harness(repo, tmp_path):
    repo.write("evals/task.py", TASK)
    repo.write("evals/test_topics.py", TESTS)
    repo.write(".gitignore", "__pycache__/", "logs/")
    with_keys(repo, "results: [logs/]", "quoted_in: [README.md]")

    def run(*command, **env):
        env |= {name: str(tmp_path / "home") for name in ("HOME", "XDG_DATA_HOME", "XDG_CACHE_HOME")}
        options = "--reason", "release", "--release", "--result", "logs"
        result = repo.spawn("run", *options, "--", sys.executable, "-m", *command, env=env)
        assert CASES[2]["question"] not in repo.read(LOG)
        return result, last_read(repo)

    return run


def check_the_number(repo, a, b):
    facts = repo.must("compare", a, b, "--format", "json").json
    assert [facts[key] for key in ("n", "a_only", "b_only")] == [5, 2, 3]
    repo.must("report", "--write")
    assert "0.6 (n = 5; 95% interval 0.231 to 0.882)" in repo.read("README.md")
    assert status(repo)["score"]["caveats"] == []


def test_inspect(repo, harness):
    def inspect(*options):
        return harness("inspect_ai._cli.main", "eval", "evals/task.py", "--display", "none", *options)

    _, a = inspect()
    _, b = inspect("-T", "answer=delivery or returns", "--log-format", "json", "--epochs", "2")
    failed, _ = inspect("-T", "broken=true")
    assert "its status is error" in failed.err
    check_the_number(repo, a, b)


def test_pytest(repo, harness):
    command = "pytest", "evals/test_topics.py", "-p", "no:cacheprovider", "--junitxml", "logs/junit.xml"
    first, a = harness(*command, ANSWER="billing")
    _, b = harness(*command, ANSWER="delivery or returns")
    assert first.code == 1
    check_the_number(repo, a, b)
