"""How much the best of 30 equally good variants flatters itself on 120 held-out cases.

Each variant is right on each case with probability 0.75, independently. The team scores all 30, keeps the
one with the best answer and reports that answer. Optimism is the reported score less the true 0.75.
"""

import random
from statistics import fmean

from holdout_guard.runner.thresholdout import answer

VARIANTS, CASES, TRUTH, TOLERANCE, TRIALS = 30, 120, 0.75, 0.04, 2000


def measured(noise: random.Random, cases: int) -> float:
    return sum(noise.random() < TRUTH for _ in range(cases)) / cases


def trial(noise: random.Random, dev_cases: int | None, tolerance: float) -> tuple[float, float, int]:
    """The reported answer's optimism, that of the winner's exact held-out score, and the reads charged."""
    answers = []
    for _ in range(VARIANTS):
        holdout = measured(noise, CASES)
        shown, free = answer(measured(noise, dev_cases), holdout, tolerance, noise) if dev_cases else (holdout, False)
        answers.append((shown, noise.random(), holdout, free))  # ties are broken at random
    shown, _, holdout, _ = max(answers)
    return shown - TRUTH, holdout - TRUTH, sum(not free for *_, free in answers)


def main() -> None:
    print("| Reads | Optimism of the answer | Of the winner's exact score | Reads charged |\n| --- | --- | --- | --- |")
    for dev_cases, tolerance in ((None, 0), (CASES, TOLERANCE), (1000, TOLERANCE), (1000, 3 * TOLERANCE)):
        noise = random.Random(0)
        shown, exact, charged = zip(*(trial(noise, dev_cases, tolerance) for _ in range(TRIALS)), strict=True)
        name = f"thresholdout, tolerance {tolerance:g}, {dev_cases:,} dev cases" if dev_cases else "plain"
        cells = (f"{fmean(values):+.3f}" for values in (shown, exact))
        print(f"| {name} | {' | '.join(cells)} | {fmean(charged):.1f} |")


if __name__ == "__main__":
    main()
