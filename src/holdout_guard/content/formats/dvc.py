"""DVC's pointers: what they stand for, and whether that is what lies on disk."""

import hashlib
import json
import posixpath
import re
from collections.abc import Iterator
from typing import NamedTuple

from holdout_guard.core.paths import PathSet, folder_of, is_junk_file
from holdout_guard.core.tree import Disk

LARGEST = 1 << 20  # bytes of a pointer that is parsed


class Pointer(NamedTuple):
    outputs: list[tuple[str, str]]  # (path, MD5)
    fault: str = ""


def parse(path: str, pointer: bytes) -> Pointer:
    """A pointer that names no output inside the repository stands for the file beside it."""
    import yaml

    def broken(fault: str) -> Pointer:
        return Pointer([(path.removesuffix(".dvc"), "")], f"its pointer {path} {fault}")

    if len(pointer) > LARGEST:
        return broken(f"is over {LARGEST >> 20} MiB")
    try:
        listed = list(yaml.load(pointer, yaml.BaseLoader)["outs"])
    except yaml.MarkedYAMLError as error:
        return broken(f"is not valid YAML{f' at line {error.problem_mark.line + 1}' if error.problem_mark else ''}")
    except (yaml.YAMLError, TypeError, KeyError, RecursionError):
        listed = []
    found = []
    for output in listed:
        if isinstance(output, dict) and isinstance(name := output.get("path"), str):
            place = posixpath.normpath(posixpath.join(folder_of(path), name))
            if not place.startswith(("/", "..")) and "\0" not in place:
                found.append((place, md5 if isinstance(md5 := output.get("md5"), str) else ""))
    return Pointer(found) if found else broken("has no `outs` with a `path` inside the repository")


def folder_listing(disk: Disk | None, path: str, md5: str) -> list[tuple[str, str]]:
    """(path, MD5) of each file of an output that is a folder, if DVC's cache has the list."""
    chunks = disk.dvc_object(md5, path) if disk and md5.endswith(".dir") else None
    try:
        files = [(str(file["relpath"]), str(file["md5"])) for file in json.loads(b"".join(chunks or ()))]
    except (ValueError, TypeError, KeyError):
        return []
    return [(f"{path}/{name}", inner) for name, inner in files if not re.search(r"(^|/)\.\.(/|$)|\0", name)]


def md5_of(chunks: Iterator[bytes]) -> str:
    digest = hashlib.md5(usedforsecurity=False)
    for chunk in chunks:
        digest.update(chunk)
    return digest.hexdigest()


def agreement(disk: Disk, path: str, pointer: bytes, within: PathSet) -> Iterator[tuple[str, bool | None]]:
    """Each file that the pointer stands for, and whether the disk has it with that hash. None if that is not known."""
    for output, md5 in parse(path, pointer).outputs:
        files = dict(folder_listing(disk, output, md5)) if md5.endswith(".dir") else {output: md5}
        present = [name for name in disk.walk(PathSet([output])) if not is_junk_file(name)]
        if not files:  # A folder's hash is that of its list. `.dvcignore` may explain a difference.
            listed = [
                {"md5": md5_of(disk.chunks(name)), "relpath": name[len(output) + 1 :]} for name in sorted(present)
            ]
            is_same = f"{md5_of(iter([json.dumps(listed).encode()]))}.dir" == md5
            yield from ((name, is_same or None) for name in [p for p in present if p in within] or [output])
        for name in (name for name in dict.fromkeys([*files, *present]) if files and name in within):
            if name not in present or not files.get(name):
                yield name, None
            else:  # DVC 2 hashes text with its line ends made LF.
                unix = (chunk.replace(b"\r\n", b"\n") for chunk in disk.chunks(name))
                yield name, files[name] == md5_of(disk.chunks(name)) or files[name] == md5_of(unix)
