"""Brings the install step that an earlier release wrote up to date, and leaves the rest of its workflow alone."""

import hashlib
import textwrap
from collections.abc import Iterator
from functools import lru_cache

import yaml

from holdout_guard.content.text import decode_text, rewritten

# The SHA-256 of each script that a release wrote and this one has replaced. An edited script is left as it is.
_SUPERSEDED = {"24925e29eb7cee53fedd7194cfa019aa349b2076d8937dbc4f8906d1c42d3774"}
_INSTALL = "Install the tool"
Step = dict[str, tuple[yaml.Node, yaml.Node]]  # by key, its node and its value's


@lru_cache
def has_superseded_step(workflow: bytes) -> bool:
    return _superseded(decode_text(workflow)) is not None


def updated(workflow: bytes, template: bytes) -> bytes:
    text, new_text = decode_text(workflow), decode_text(template)
    if (old := _superseded(text)) is None:
        return workflow
    new = next(step for step in _steps(new_text) if "name" in step and step["name"][1].value == _INSTALL)
    start, end = _span(text, *old["run"])
    new_start, new_end = _span(new_text, new["run" if "env" in old else "env"][0], new["run"][1])
    column = old["run"][0].start_mark.column
    lines = textwrap.dedent(" " * new["run"][0].start_mark.column + new_text[new_start:new_end])
    return rewritten(workflow, text[:start] + textwrap.indent(lines, " " * column).lstrip() + text[end:])


def _span(text: str, first: yaml.Node, last: yaml.Node) -> tuple[int, int]:
    return first.start_mark.index, len(text[: last.end_mark.index].rstrip())


def _superseded(text: str) -> Step | None:
    for step in (step for step in _steps(text) if "run" in step):
        if hashlib.sha256(str(step["run"][1].value).encode(errors="replace")).hexdigest() in _SUPERSEDED:
            return step
    return None


def _steps(text: str) -> Iterator[Step]:
    try:
        jobs = _pairs(_value(yaml.compose(text, yaml.SafeLoader), "jobs"))
    except (yaml.YAMLError, RecursionError):
        return
    for steps in (_value(job, "steps") for _, job in jobs.values()):
        if isinstance(steps, yaml.SequenceNode):
            yield from (_pairs(step) for step in steps.value if not getattr(step, "flow_style", False))


def _pairs(node: yaml.Node | None) -> Step:
    return {str(key.value): (key, value) for key, value in node.value} if isinstance(node, yaml.MappingNode) else {}


def _value(node: yaml.Node | None, key: str) -> yaml.Node | None:
    return pair[1] if (pair := _pairs(node).get(key)) else None
