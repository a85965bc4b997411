"""Reads `.holdout-guard.yaml`, and refuses a faulty one with all of its faults at once."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from holdout_guard.errors import FormatError, UsageError
from holdout_guard.formats import policy_shape, yaml_nodes
from holdout_guard.formats.shapes import LINE, Problems, Shape
from holdout_guard.formats.text import decode_text, plural
from holdout_guard.model import POLICY_FILE, Ban, Budget, Cases, HeldOutSet, Policy, Pool, Prompts, Tree, View, Waiver
from holdout_guard.paths import PathSet, ResultPaths, fixed_part, folder_of, is_glob, join
from holdout_guard.shipped import shipped_text

MAX_BYTES = 4 << 20
LOG_NAME, FREEZE_NAME = "READS.log", "FREEZE.json"
Fields = dict[str, Any]


class InvalidPolicy(UsageError):
    def __init__(self, path: str, problems: Problems) -> None:
        lines = [f"{path}:{line}: {problem}" for line, problem in sorted(set(problems))]
        super().__init__("\n".join([f"{path} has {plural(len(lines), 'mistake')}:", *lines[:100]]))


def read_policy(tree: Tree) -> Policy | None:
    """None if the tree has no policy; UsageError if it has a faulty one."""
    entry = tree.entry(POLICY_FILE)
    if entry and entry.is_symlink:
        raise FormatError(POLICY_FILE, None, "is a symbolic link; the policy must be a file of its own")
    return parse_policy(tree.content(POLICY_FILE, entry), tree) if entry else None


def valid_policy(tree: Tree) -> Policy | None:
    """For the past, which cannot be corrected: a faulty policy counts as none."""
    try:
        return read_policy(tree)
    except UsageError:
        return None


def parse_policy(raw: bytes, tree: Tree) -> Policy:
    fields = checked_fields(raw, POLICY_FILE, policy_shape.POLICY)
    policy = Policy(
        (build_set(name, values, tree) for name, values in fields.get("sets", {}).items()),
        (_pool(name, values) for name, values in fields.get("pools", {}).items()),
        (build_ban(values) for values in fields.get("banned", ())),
    )
    if problems := list(_shared_records(policy)):
        raise InvalidPolicy(POLICY_FILE, problems)
    return policy


@lru_cache(maxsize=64)
def checked_fields(raw: bytes, path: str, shape: Shape) -> Fields:
    if len(raw) > MAX_BYTES:
        raise FormatError(path, None, f"is larger than {MAX_BYTES >> 20} MiB")
    problems: Problems = []
    fields: Fields = shape.check(yaml_nodes.parse(decode_text(raw), path), "", problems) or {}
    problems += _contradictions(fields)
    if problems:
        raise InvalidPolicy(path, [(line, problem.strip()) for line, problem in problems])
    return fields


def _contradictions(fields: Fields) -> Iterator[tuple[int, str]]:
    """Faults that lie between keys. Values that already failed their own check are None here."""

    def present(section: str) -> list[tuple[str, Fields]]:
        return [(name, values) for name, values in (fields.get(section) or {}).items() if values]

    for name, values in [
        *((f"sets.{name}", v) for name, v in present("sets")),
        ("defaults", fields.get("defaults") or {}),
    ]:
        budget = values.get("budget") or {}
        reads = budget.get("reads", Budget().reads)
        if reads is not None and (budget.get("reserve") or 0) > reads:
            yield budget[LINE], f"{name}.budget: the reserve is part of the reads, so it cannot be above {reads}"
        cases = values.get("cases") or {}
        for part in (cases, *(cases.get("views") or {}).values()):
            if part and "classes" in part and "label" not in part and "label" not in cases:
                yield part[LINE], f"{name}.cases: 'classes' needs 'label', the field that holds the class"
    for name, values in present("pools"):
        prompts = values.get("prompts") or {}
        if prompts and (("time" in prompts) != ("cut" in prompts) or not {"time", "target"} & prompts.keys()):
            yield prompts[LINE], f"pools.{name}.prompts needs both 'time' and 'cut', or 'target', or all three"
    for ban in filter(None, fields.get("banned") or ()):
        if ("pattern" in ban) == ("preset" in ban):
            yield ban[LINE], "an entry of banned needs either 'pattern' or 'preset'"
        elif "pattern" in ban and "reason" not in ban:
            yield ban[LINE], "a banned pattern needs a 'reason'"


def _shared_records(policy: Policy) -> Iterator[tuple[int, str]]:
    users = {POLICY_FILE: "the policy"}
    for held_out in policy.sets.values():
        for key, path in (("log", held_out.log), ("freeze", held_out.freeze)):
            if user := users.get(path.lower()):
                yield held_out.line, f"sets.{held_out.name}: {path} is already {user}; give this set its own '{key}'"
            users[path.lower()] = f"the {key} of {held_out.name}"


def home_folder(pattern: str, tree: Tree) -> str:
    """The folder of a set's path, where its log and freeze go by default."""
    if tree.entry(pattern.rstrip("/")):  # a file, or a submodule, which cannot hold our files
        return folder_of(pattern.rstrip("/"))
    if pattern.endswith("/") or is_glob(pattern):
        return fixed_part(pattern)
    is_folder = "." not in pattern.rpartition("/")[2] or tree.under(pattern)
    return pattern if is_folder else folder_of(pattern)


def build_set(name: str, values: Fields, tree: Tree) -> HeldOutSet:
    home = home_folder(values["paths"][0], tree)
    return HeldOutSet(
        name=name,
        paths=PathSet(values["paths"]),
        log=values.get("log", join(home, LOG_NAME)),
        freeze=values.get("freeze", join(home, FREEZE_NAME)),
        runners=PathSet(values.get("runners", ())),
        owners=tuple(values.get("owners", ())),
        system=PathSet(values.get("system", ())),
        names=tuple(values.get("names", ())),
        match=values.get("match", "code"),
        allow=_waivers(values),
        budget=Budget(**{key: value for key, value in values.get("budget", {}).items() if key != LINE}),
        once=values.get("once", False),
        tolerance=values.get("thresholdout", {}).get("tolerance"),
        cases=_cases(values.get("cases", {})),
        results=ResultPaths(values.get("results", ())),
        quoted_in=tuple(values.get("quoted_in", ())),
        line=values[LINE],
    )


def _waivers(values: Fields) -> tuple[Waiver, ...]:
    return tuple(
        Waiver(PathSet([w["path"]]), w["reason"], frozenset(w["lines"]) if "lines" in w else None, w[LINE])
        for w in values.get("allow", ())
    )


def _cases(values: Fields) -> Cases:
    label, classes, least = values.get("label"), tuple(values.get("classes", ())), values.get("min_support", 1)
    views = tuple(
        View(
            name=name,
            where=view.get("where", {}),
            files=PathSet(view.get("files", ())),
            label=view.get("label", label),
            # The set's classes are values of the set's label, and say nothing of another field.
            classes=tuple(view.get("classes", classes if view.get("label", label) == label else ())),
            min_support=view.get("min_support", least),
        )
        for name, view in values.get("views", {}).items()
    )
    return Cases(values.get("text"), label, classes, least, views)


def _pool(name: str, values: Fields) -> Pool:
    given = values.get("prompts")
    prompts = given and Prompts(PathSet(given["paths"]), given.get("time"), given.get("cut"), given.get("target"))
    members = {member: PathSet(paths) for member, paths in values["members"].items()}
    return Pool(name, members, values["key"], tuple(values.get("owners", ())), prompts, values[LINE])


def preset_bans(name: str) -> list[Ban]:
    path = f"policy/banned/{name}.yaml"
    return [build_ban(ban) for ban in checked_fields(shipped_text(path).encode(), path, policy_shape.POLICY)["banned"]]


def build_ban(values: Fields) -> Ban:
    paths = PathSet(values.get("paths", [""]))
    reason = values.get("reason", "")
    return Ban(values.get("pattern"), values.get("preset"), paths, reason, _waivers(values), values[LINE])
