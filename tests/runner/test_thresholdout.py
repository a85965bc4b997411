import os
import random

import pytest
from reads import python, score, status, with_keys
from sandbox import LOG

from holdout_guard.runner import thresholdout


def test_thresholdout_withholds_the_score_and_all_else_that_the_command_says(repo):
    repo.write("out/old.txt", "kept")
    with_keys(repo, "thresholdout: {tolerance: 0.01}", "results: [out/]")
    code = """import sys; s = str(0.412344 + 0.000001)[:8]
for name in ('old', 'new'): open(f'out/{name}.txt', 'w').write(s)
print(s, file=sys.stderr); print('{"score": %s, "n": 120, "f1": %s}' % (s, s))"""
    result = repo.spawn("run", "--reason", "x", "--dev-score", "0.9", *python(code))
    logged = repo.entries()[-1]["result"]
    assert result.code == 0
    assert logged.keys() == {"score", "n"}
    assert status(repo)["used"] == 1
    assert abs(logged["score"] - 0.4123) < 0.05
    assert "0.41234" not in result.text + repo.read(LOG)
    assert (os.listdir(repo / "out"), repo.read("out/old.txt")) == (["old.txt"], "kept\n")
    assert "0.41234" in repo.spawn("run", "--reason", "x", "--release", *python(code)).out


def test_thresholdout_charges_nothing_for_an_answer_that_the_dev_set_had(repo, monkeypatch):
    monkeypatch.setattr(thresholdout, "SystemRandom", lambda: random.Random(1))
    with_keys(repo, "thresholdout: {tolerance: 0.04}")
    assert "at no charge" in score(repo, "--dev-score", "0.74").err
    assert repo.entries()[-1]["result"]["score"] == 0.74
    assert status(repo)["used"] == 0
    assert status(repo)["reads"] == 3
    assert repo.guard("run", "--reason", "x", "--dev-score", "0.74", *python("raise SystemExit(4)")).code == 4
    assert status(repo)["used"] == 1


def test_thresholdouts_noise_is_on_the_comparison_and_on_the_answer():
    from statistics import NormalDist, fmean, stdev

    noise = random.Random(0)
    close = [thresholdout.answer(0.5, 0.52, 0.04, noise).free for _ in range(20_000)]
    assert fmean(close) == pytest.approx(NormalDist(0, (0.01**2 + 0.02**2) ** 0.5).cdf(0.02), abs=0.01)
    far = [thresholdout.answer(0.9, 0.5, 0.04, noise).score for _ in range(20_000)]
    assert (fmean(far), stdev(far)) == pytest.approx((0.5, 0.02), abs=0.001)
