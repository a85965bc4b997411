"""One line of what `doctor` says."""

from typing import Literal, NamedTuple, Self


class Check(NamedTuple):
    name: str
    state: Literal["ok", "warning", "off", "unknown"]
    detail: str
    fix: str = ""

    @classmethod
    def from_faults(cls, name: str, faults: list[str], otherwise: str, fix: str) -> Self:
        return cls(name, "off", "; ".join(faults), fix) if faults else cls(name, "ok", otherwise)
