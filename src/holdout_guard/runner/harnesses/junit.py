"""JUnit XML, as `pytest --junitxml` and most test runners write it. Each test is a case."""

from collections import Counter
from collections.abc import Iterator
from xml.etree.ElementTree import ParseError, iterparse

from holdout_guard.core.errors import FormatError
from holdout_guard.runner.harnesses.result import PASS_RATE, Metric, NoResult, NotAResult

_NOT_RUN = ("collection failure", "internal error")  # pytest's messages for a run that went wrong as a whole


def read(path: str) -> Iterator[Metric]:
    """A skipped test counts as one that did not pass, or skipping the hard cases would raise the score."""
    tests = _tests(path)
    counts = Counter(tests.values())
    if not counts["passed"] + counts["failure"]:
        raise NoResult("every test was skipped or ended in an error" if tests else "it has no tests")
    outcomes = {name: state == "passed" for name, state in tests.items()}
    yield Metric(PASS_RATE, counts["passed"] / len(tests), n=len(tests), outcomes=lambda: outcomes)
    for name, state in (("errors", "error"), ("skipped", "skipped")):
        if counts[state]:
            yield Metric(name, counts[state], may_be_score=False)


def _tests(path: str) -> dict[tuple[str, int], str]:
    """How each ended, by its name and by how many tests before it had that name."""
    tests: dict[tuple[str, int], str] = {}
    seen: Counter[str] = Counter()
    root = ""
    try:
        with open(path, "rb") as file:
            for _, element in iterparse(file):
                root = element.tag
                if element.tag == "testcase":
                    name = f"{element.get('classname', '')}::{element.get('name', '')}"
                    fault = next((child for child in element if child.tag in ("failure", "error", "skipped")), None)
                    message = "" if fault is None else fault.get("message", "")
                    if message in _NOT_RUN:
                        raise NoResult(f"pytest did not run every test: {message}")
                    if not (message.startswith("failed on teardown") and seen[name]):  # pytest lists that test twice
                        tests[name, seen[name]] = "passed" if fault is None else fault.tag
                        seen[name] += 1
                    element.clear()
    except (ParseError, LookupError, ValueError) as error:
        line = error.position[0] if isinstance(error, ParseError) else None
        raise FormatError(path, line, f"not valid XML: {str(error).partition(':')[0]}") from None
    if root not in ("testsuites", "testsuite"):
        raise NotAResult("it is XML, and not a JUnit report")
    return tests
