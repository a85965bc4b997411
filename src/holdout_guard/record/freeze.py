"""FREEZE.json, and the hash manifests that other tools write."""

import hashlib
import json
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from holdout_guard.content.text import decode_text
from holdout_guard.core.errors import FormatError

Hashes = Mapping[str, str]  # by path
DIGEST_SIZE, _FINGERPRINT = 8, 6  # bytes

_HASH = r"(?i)\s*(?:sha-?256[:=-] ?)?([0-9a-f]{64})\s*"
_HASH_KEYS = ("sha256", "sha-256", "sha_256", "sha256sum", "hash", "digest", "checksum")
_PATH_KEYS = ("path", "file", "filename", "file_name", "filepath", "file_path")
_SUMS_LINE = r"(?i)\\?(?P<sha>[0-9a-f]{64})[ \t][ *]?(?P<name>.+)|SHA256 ?\((?P<bsd>.+)\) ?= (?P<after>[0-9a-f]{64})"


class Listed(NamedTuple):
    name: str  # as written: from the root or from the manifest's folder
    sha256: str
    external: bool = False
    certain: bool = True  # False: a bare word, which is a path only if there is such a file


class EncryptedFile(NamedTuple):
    """What a freeze says of a file's plaintext. `cases/digests.py` makes it."""

    sha256: str
    digests: str = ""  # one for each case, in hexadecimal, and zeros for a case that has none
    columns: Sequence[Sequence[str]] = ()  # those that a row's digest is made from
    waived: Mapping[str, str] = {}  # by a case's number, the fingerprint that waivers had for it before
    complete: bool = True  # whether the digests reach the last case

    @property
    def cases(self) -> int:
        return len(self.digests) // (2 * DIGEST_SIZE)

    def each_digest(self) -> list[bytes]:
        raw = bytes.fromhex(self.digests)
        return [raw[at : at + DIGEST_SIZE] for at in range(0, len(raw), DIGEST_SIZE)]

    def fingerprints(self) -> list[bytes]:
        """A case must have the same fingerprint with the key and without, so its digest serves as one."""
        waived = {int(number): bytes.fromhex(name) for number, name in self.waived.items()}
        return [waived.get(number, known[:_FINGERPRINT]) for number, known in enumerate(self.each_digest(), 1)]


class Unnamed(NamedTuple):
    """What a freeze says of the ignored files under one of a set's paths. `unnamed.py` makes it."""

    names: str  # one digest of them all
    cases: Sequence[str]  # the hash of each file of cases
    others: Sequence[str] = ()

    @property
    def hashes(self) -> list[str]:
        return [*self.cases, *self.others]


class Manifest(NamedTuple):
    listed: list[Listed]
    ours: bool = False  # in the layout that `freeze` writes
    complete: bool = False  # it already lists what its manifests list
    settings: Mapping[str, Any] = {}
    encrypted: Mapping[str, EncryptedFile] = {}  # by the plaintext's path
    unnamed: Mapping[str, Unnamed] = {}  # by the policy's path that covers them


def freeze_ids(raw: bytes) -> tuple[str, str]:
    """The hash that the log records for a freeze, and the hash that it would have if saved as plain UTF-8."""
    forms = raw.replace(b"\r\n", b"\n"), decode_text(raw).encode()
    return hashlib.sha256(forms[0]).hexdigest(), hashlib.sha256(forms[1]).hexdigest()


def is_all_in_git(raw: bytes) -> bool:
    """Whether the freeze lists no ignored file. Looking at its bytes is quicker than parsing a long one."""
    is_ours = raw.startswith(b'{\n  "version": 1,\n  "frozen_at"')
    return is_ours and b'"external"' not in raw and b'"unnamed"' not in raw


def may_be_manifest(path: str) -> bool:
    return path.lower().endswith((".json", ".sha256", ".sha256sum", "sha256sums", "sha256sums.txt"))


def render_freeze(
    at: str,
    commit: str | None,
    settings: Mapping[str, Any],
    files: Hashes,
    external: Hashes,
    unnamed: Mapping[str, Unnamed],
    followed: Hashes,
    encrypted: Mapping[str, EncryptedFile],
) -> bytes:
    document: dict[str, Any] = {"version": 1, "frozen_at": at, "commit": commit, "settings": settings}
    document["files"] = dict(sorted(files.items()))
    if external:
        document["external"] = dict(sorted(external.items()))
    if unnamed:
        document["unnamed"] = unnamed_fields(unnamed)
    if any(map(may_be_manifest, files)):
        document["followed"] = dict(sorted(followed.items()))
    if encrypted:
        defaults = EncryptedFile("")._asdict()
        document["encrypted"] = {
            path: {key: value for key, value in file._asdict().items() if (value or None) != (defaults[key] or None)}
            for path, file in sorted(encrypted.items())
        }
    return (json.dumps(document, indent=2) + "\n").encode()


def unnamed_fields(unnamed: Mapping[str, Unnamed]) -> dict[str, Any]:
    return {pattern: files._asdict() for pattern, files in sorted(unnamed.items())}


def parse_unnamed(section: Any) -> dict[str, Unnamed]:
    """Raises ValueError, with the path whose part is damaged."""
    unnamed = {}
    for pattern, fields in section.items() if isinstance(section, dict) else ():
        try:
            files = Unnamed(fields["names"], list(fields["cases"]), list(fields.get("others", ())))
            is_right = all(re.fullmatch("[0-9a-f]{64}", sha) for sha in (files.names, *files.hashes))
        except (TypeError, KeyError):
            is_right = False
        if not is_right or not files.hashes:
            raise ValueError(pattern)
        unnamed[pattern] = files
    return unnamed


def parse_manifest(raw: bytes, path: str) -> Manifest:
    text = decode_text(raw)
    if not text.lstrip().startswith(("{", "[")):
        return Manifest(list(_sums(text, path)))
    try:
        document = json.loads(text)
        if _is_ours(document):
            return _ours(document, text, path)
        return Manifest(list(_search(document, text, path)))
    except json.JSONDecodeError as error:
        merging = "; it holds a merge conflict" if "\n<<<<<<< " in text else ""
        raise FormatError(path, error.lineno, f"not valid JSON: {error.msg}{merging}") from None
    except (RecursionError, ValueError):
        raise FormatError(path, None, "is nested too deeply, or holds too long a number, to be read") from None


def _is_ours(document: Any) -> bool:
    sections = ("files", "external", "unnamed", "followed", "encrypted")
    keys = {"version", "frozen_at", "commit", "settings", *sections}
    if not isinstance(document, dict) or document.get("version") != 1 or not {"files"} <= document.keys() <= keys:
        return False
    return all(isinstance(document.get(section, {}), dict) for section in sections)


def _ours(document: dict[str, Any], text: str, path: str) -> Manifest:
    listed = []
    for section in ("files", "external", "followed"):
        for name, value in document.get(section, {}).items():
            is_commit = isinstance(value, str) and re.fullmatch("[0-9a-f]{40}", value)  # of a submodule
            sha = value if is_commit else _hash_in(value)
            if not sha:
                raise _no_hash(name, text, path)
            listed.append(Listed(name, sha, external=section == "external"))
    settings = document["settings"] if isinstance(document.get("settings"), dict) else {}
    encrypted = {name: _encrypted(name, fields, text, path) for name, fields in document.get("encrypted", {}).items()}
    try:
        unnamed = parse_unnamed(document.get("unnamed"))
    except ValueError as error:
        cause = f"what it says of the ignored files in {str(error)[:200]} is damaged"
        raise FormatError(path, _line_of(str(error), text), cause) from None
    return Manifest(listed, True, "followed" in document, settings, encrypted, unnamed)


def _encrypted(name: str, fields: Any, text: str, path: str) -> EncryptedFile:
    with suppress(TypeError, ValueError, AttributeError):
        file = EncryptedFile(**{key: value for key, value in fields.items() if key in EncryptedFile._fields})
        is_right = len(bytes.fromhex(file.digests)) == len(file.digests) / 2 == file.cases * DIGEST_SIZE
        is_right &= all(int(number) and len(bytes.fromhex(old)) == _FINGERPRINT for number, old in file.waived.items())
        is_right &= all(isinstance(table, list) and all(isinstance(c, str) for c in table) for table in file.columns)
        if is_right and re.fullmatch("[0-9a-f]{64}", file.sha256):
            return file
    raise FormatError(path, _line_of(name, text), f"what it says of the encrypted {name[:200]} is damaged")


def _line_of(name: str, text: str) -> int:
    return text.count("\n", 0, max(0, text.find(json.dumps(name)))) + 1


def _no_hash(name: str, text: str, path: str) -> FormatError:
    return FormatError(
        path, _line_of(name, text), f"the value for {name[:200]} is not a SHA-256 of 64 hexadecimal digits"
    )


def _field(record: dict[str, Any], names: tuple[str, ...]) -> Any:
    folded = {key.strip().lower(): value for key, value in record.items()}
    return next((folded[name] for name in names if name in folded), None)


def _hash_in(value: Any) -> str | None:
    if isinstance(value, dict):
        value = _field(value, _HASH_KEYS)
    match = re.fullmatch(_HASH, value) if isinstance(value, str) else None
    return match[1].lower() if match else None


def _looks_like_path(name: str) -> bool:
    return "://" not in name and bool(re.search(r"[/\\]|\.[A-Za-z][A-Za-z0-9]{0,11}$", name))


def _names_a_file(value: Any) -> bool:
    return isinstance(value, dict) and isinstance(_field(value, _PATH_KEYS), str)


def _search(value: Any, text: str, path: str, external: bool = False) -> Iterator[Listed]:
    """Any map of paths to hashes, and any object with a path and its hash, at any depth."""
    if isinstance(value, list):
        for item in value:
            yield from _search(item, text, path, external)
    if not isinstance(value, dict):
        return
    if _names_a_file(value):
        name = _field(value, _PATH_KEYS)
        if (sha := _hash_in(value)) and "://" not in name:
            yield Listed(name, sha, external)
        elif not sha and isinstance(_field(value, ("sha256",)), str):
            raise _no_hash(name, text, path)
    hashed = {key: sha for key, item in value.items() if not _names_a_file(item) and (sha := _hash_in(item))}
    is_map = any(map(_looks_like_path, hashed))
    for key, item in value.items():
        if key in hashed and "://" not in key:
            # If every other key is a path, so is `Makefile`. A key such as `config_sha256` never is.
            among_paths = is_map and len(hashed) == len(value) and not re.search(r"(?i)sha|hash|digest|sum$", key)
            yield Listed(key, hashed[key], external, certain=among_paths or _looks_like_path(key))
        elif is_map and isinstance(item, str) and _looks_like_path(key):
            raise _no_hash(key, text, path)
        yield from _search(item, text, path, external or key == "external")


def _sums(text: str, path: str) -> Iterator[Listed]:
    for number, line in enumerate(text.split("\n"), 1):
        if match := re.fullmatch(_SUMS_LINE, line.strip()):
            yield Listed(match["name"] or match["bsd"], (match["sha"] or match["after"]).lower())
        elif line.strip() and not line.lstrip().startswith("#"):
            raise FormatError(path, number, "is neither JSON nor a line of `sha256sum` output")
