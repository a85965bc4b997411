"""Judges the values of configuration files, the fields of tables, and plain text."""

import re

from holdout_guard.references.facts import FileFacts, Value
from holdout_guard.references.hints import hash_subject, is_output_json, is_sentence, role_of
from holdout_guard.references.languages.lexer import without_comments
from holdout_guard.references.languages.settings import COMMAND_KEYS, TEMPLATE, from_json, from_toml, from_yaml
from holdout_guard.references.languages.shell import is_command, read_command
from holdout_guard.references.paths import UNKNOWN

_HASH = re.compile(r"(?:sha\d{1,3}[:-])?[0-9a-fA-F]{32,128}")
# Where GitHub Actions and GitLab CI list the paths that trigger a job.
_FILTERS = (
    ("on", "paths"),
    ("with", "filters"),
    ("with", "sparse-checkout"),
    ("rules", "changes"),
    ("only", "changes"),
)
_TOOLS = ("tsconfig", "jsconfig", ".pre-commit-config", "codecov", ".codecov", "renovate", "biome", ".coderabbit")


def read_config(facts: FileFacts, text: str, language: str, line: int = 1) -> dict[int, str]:
    """For JSON on a single line, returns the offending values, which are fingerprinted in place of the line."""
    if language in ("json", "jsonl"):
        settings = list(from_json(without_comments(text, "json") if "//" in text or "/*" in text else text, (), line))
    elif language == "yaml":
        settings, rejected = from_yaml(text)
        if rejected:
            read_text(facts, text.split("\n", rejected - 1)[-1], rejected)
    else:
        settings = list(from_toml(without_comments(text, language)))
    name = facts.path.rpartition("/")[2].lower()
    if language in ("json", "jsonl") and is_output_json(facts.path, ((s.keys, s.value.text) for s in settings)):
        return {}
    hashes = {(s.parent, hash_subject(s.keys[-1])) for s in settings if s.keys and _HASH.fullmatch(s.value.text)}
    lists: dict[int, list[Value]] = {}
    values: dict[int, list[str]] = {}
    for keys, value, parent, listed in settings:
        key = keys[-1] if keys else ""
        if _lists_paths(name, keys) or (not listed and {(parent, ""), (parent, hash_subject(key))} & hashes):
            continue
        known = facts.hits.pop(value.line, None)
        if COMMAND_KEYS.isdisjoint(keys[-2:]) and not key.endswith("_script"):
            role = role_of(keys[-2] if key in ("name", "default", "value") and len(keys) > 1 else key)
            spelled = value._replace(text=TEMPLATE.sub(_stand_in, value.text))
            if listed and (parent in lists or value.text.startswith("--")):
                lists.setdefault(parent, []).append(spelled)
            elif "\n" in value.text:
                for offset, part in enumerate(spelled.text.split("\n")):
                    facts.value(Value(part.strip(), value.line + offset, value.line + offset), role)
            else:
                facts.value(spelled, role)
            if "/" in key and not _HASH.fullmatch(value.text) and (parent, "") not in hashes:
                facts.value(value._replace(text=key), "exclusion" if value.text in ("true", "false") else "")
        elif listed and " " not in value.text:
            lists.setdefault(parent, []).append(value)
        else:
            facts.read_nested(value.text, "shell", value.line, value.end)
        if value.line in facts.hits:
            values.setdefault(value.line, []).append(f"{key}: {value.text}")
        if known:
            facts.hits[value.line] = known
    for words in lists.values():
        if is_command(words):
            read_command(facts, words)
        else:
            for word in words:
                facts.value(word)
    one_line = language == "json" and "\n" not in text.strip()
    return {number: "\n".join(found) for number, found in values.items()} if one_line else {}


def read_text(facts: FileFacts, text: str, first: int = 1) -> None:
    """Text in no known language is searched for paths alone."""
    for number, line in enumerate(without_comments(text, "text").split("\n"), first):
        read_line(facts, line.replace('\\"', '"'), number, table=False)


def read_line(facts: FileFacts, line: str, number: int, *, table: bool) -> None:
    """In a table or a list, only a whole field counts."""
    if _HASH.search(line) or line.lstrip().startswith(("#", "//", ";", "%", "<!--", "-- ")):
        return
    words = line.split()
    if not table and is_sentence(words):
        return
    fields = re.split(r"[,\t;|]", line) if table and len(words) > 2 else re.split(r"""[\s,;|"'=()<>\[\]]""", line)
    if table and len(words) > 2 and is_sentence(words) and '"' not in line and "\t" not in line:
        return
    for field in fields:
        if "/" in field or "\\" in field or "." in field:
            text = TEMPLATE.sub(_stand_in, field.strip("\"' \r"))
            facts.hit(number, number, facts.target.as_path(text, facts.folder))


def _stand_in(match: re.Match[str]) -> str:
    """`${DATA:-evals/holdout}` and `${oc.env:DATA,evals/holdout}` stand for their defaults."""
    default = re.search(r"(?::-|,)([^,{}]++)\}$", match[0][-300:])
    return default[1].strip() if default else UNKNOWN


def _lists_paths(name: str, keys: tuple[str, ...]) -> bool:
    if any(role_of(key) == "exclusion" for key in keys):
        return True
    if name.startswith(_TOOLS):
        return COMMAND_KEYS.isdisjoint(keys)
    return any(outer in keys and inner in keys for outer, inner in _FILTERS)
