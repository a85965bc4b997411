"""Adds to a JSON file and takes from it in place, so that its comments and layout stay as their author left them."""

import json
import re
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from holdout_guard.core.errors import FormatError

_COMMENT = r'(?s)"(?:[^"\\]|\\.)*+"|(//[^\n]*|/\*.*?\*/)'
_BETWEEN = re.compile(r"[\s,:]*")


class _Member(NamedTuple):
    key: str | None
    start: int
    value_start: int
    end: int
    value: Any


class JsonDocument:
    def __init__(self, text: str, path: str, *, comments: bool) -> None:
        self.text, self._path, self._comments = text if text.strip() else "{}\n", path, comments
        try:
            if not isinstance(self.value, dict):
                raise FormatError(path, 1, "must be a JSON object")
        except json.JSONDecodeError as error:
            raise FormatError(path, error.lineno, f"not valid JSON: {error.msg}") from None
        except (RecursionError, ValueError):
            raise FormatError(path, None, "is nested too deeply, or holds too long a number, to be read") from None

    @property
    def _bare(self) -> str:
        """With blanks in place of comments."""
        if not self._comments:
            return self.text
        return re.sub(_COMMENT, lambda found: re.sub(".", " ", found[1]) if found[1] else found[0], self.text)

    @property
    def value(self) -> Any:
        return json.loads(self._bare)

    def _members(self, opening: int) -> tuple[list[_Member], int]:
        """Those of the object or list that opens there, and where it closes."""
        text, decode, members, at = self._bare, json.JSONDecoder().raw_decode, [], opening + 1

        def skip(at: int) -> int:
            return match.end() if (match := _BETWEEN.match(text, at)) else at

        while text[start := skip(at)] not in "]}":
            key, at = decode(text, start) if text[opening] == "{" else (None, start)
            value, end = decode(text, at := skip(at))
            members.append(_Member(key, start, at, end, value))
            at = end
        return members, start

    def add(self, keys: Sequence[str], value: Any, *, to_list: bool) -> None:
        """Sets the value unless there is one or, with `to_list`, appends it to the list there."""
        opening = self._bare.index("{")
        for depth, key in enumerate(keys):
            found = next((member for member in reversed(self._members(opening)[0]) if member.key == key), None)
            if found is None:
                value = [value] if to_list else value
                for inner in reversed(keys[depth + 1 :]):
                    value = {inner: value}
                self._append(opening, f"{json.dumps(key)}: ", value)
                return
            is_last, opening = depth + 1 == len(keys), found.value_start
            if (to_list or not is_last) and not isinstance(found.value, list if is_last else dict):
                line = self.text.count("\n", 0, opening) + 1
                raise FormatError(self._path, line, f'"{key}" must be {"a list" if is_last else "an object"}')
        if to_list:
            self._append(opening, "", value)

    def _append(self, opening: int, label: str, value: Any) -> None:
        members, closing = self._members(opening)
        line = self.text[self.text.rfind("\n", 0, opening) + 1 : opening]
        outer = line[: len(line) - len(line.lstrip())]
        step = match[1] if (match := re.search(r'\n([ \t]+)"', self.text)) else "  "
        item = f"\n{label}{json.dumps(value, indent=step)}".replace("\n", f"\n{outer}{step}")
        at = members[-1].end if members else opening + 1
        last = "" if members or "\n" in self.text[at:closing] else f"\n{outer}"
        self.text = self.text[:at] + "," * bool(members) + item + last + self.text[at:]

    def remove(self, is_ours: Callable[[Any], bool]) -> None:
        """Takes out each list item that is ours, and each member that held nothing else."""

        def is_all_ours(value: Any) -> bool:
            if isinstance(value, dict) and not is_ours(value):
                inner = [item for item in value.values() if isinstance(item, dict | list)]
                return (len(value) == 1 or "hooks" in value) and bool(inner) and all(map(is_all_ours, inner))
            return is_ours(value) or (isinstance(value, list) and bool(value) and all(map(is_all_ours, value)))

        def remove_one(opening: int) -> bool:
            members, _ = self._members(opening)
            for place, member in enumerate(members):
                if is_all_ours(member.value):
                    self._cut(members, place)
                    return True
                if isinstance(member.value, dict | list) and remove_one(member.value_start):
                    return True
            return False

        while remove_one(self._bare.index("{")):
            pass

    def _cut(self, members: list[_Member], place: int) -> None:
        text, bare, member = self.text, self._bare, members[place]
        start = len(text[: member.start].rstrip())
        if bare[start - 1] != text[start - 1]:  # A comment comes before it, and needs its line end.
            start = member.start
        comma = bare.rindex(",", 0, member.start) if place else bare.index(",", member.end) if members[1:] else None
        for a, b in sorted([(start, member.end), *([] if comma is None else [(comma, comma + 1)])], reverse=True):
            text = text[:a] + text[b:]
        self.text = text
