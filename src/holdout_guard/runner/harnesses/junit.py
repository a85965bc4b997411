"""JUnit XML, as `pytest --junitxml` and most test runners write it. Each test is a case."""

from collections import Counter
from collections.abc import Iterator
from xml.etree.ElementTree import Element, ParseError, iterparse

from holdout_guard.core.errors import FormatError
from holdout_guard.runner.harnesses.result import PASS_RATE, Metric, NoResult, NotAResult

_NOT_RUN = ("collection failure", "internal error")  # pytest's messages for a run that went wrong as a whole


def read(path: str) -> Iterator[Metric]:
    """Yields the share of tests that passed.

    A skipped test counts as one that did not pass, or skipping the hard cases would raise the score.
    """
    tests = _tests(path)
    if not tests:
        raise NoResult("it has no tests")
    counts = Counter(tests.values())
    if not counts["passed"] and not counts["failure"]:
        raise NoResult("every test was skipped or ended in an error")
    outcomes = {name: state == "passed" for name, state in tests.items()}
    yield Metric(PASS_RATE, counts["passed"] / len(tests), n=len(tests), outcomes=lambda: outcomes)
    if counts["error"]:
        yield Metric("errors", counts["error"], may_be_score=False)
    if counts["skipped"]:
        yield Metric("skipped", counts["skipped"], may_be_score=False)


def _tests(path: str) -> dict[tuple[str, int], str]:
    """Returns how each test ended, by its name and by how many tests before it had that name."""
    tests: dict[tuple[str, int], str] = {}
    seen: Counter[str] = Counter()
    for element in _test_cases(path):
        name = f"{element.get('classname', '')}::{element.get('name', '')}"
        state, message = _ending(element)
        if message in _NOT_RUN:
            raise NoResult(f"pytest did not run every test: {message}")
        if name in seen and message.startswith("failed on teardown"):
            continue  # pytest lists that test twice.
        tests[name, seen[name]] = state
        seen[name] += 1
    return tests


def _test_cases(path: str) -> Iterator[Element]:
    """Yields each `testcase`, and then empties it, since a report may hold all that the tests printed."""
    last_closed = ""
    try:
        with open(path, "rb") as file:
            for _, element in iterparse(file):
                last_closed = element.tag
                if element.tag == "testcase":
                    yield element
                    element.clear()
    except (ParseError, LookupError, ValueError) as error:
        line = error.position[0] if isinstance(error, ParseError) else None
        cause, _, _ = str(error).partition(":")
        raise FormatError(path, line, f"not valid XML: {cause}") from None
    if last_closed not in ("testsuites", "testsuite"):  # That is the root.
        raise NotAResult("it is XML, and not a JUnit report")


def _ending(test_case: Element) -> tuple[str, str]:
    """Returns how a test ended, and the message that came with that."""
    for child in test_case:
        if child.tag in ("failure", "error", "skipped"):
            return child.tag, child.get("message", "")
    return "passed", ""
