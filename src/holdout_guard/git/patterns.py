"""Writes a path as a pattern for git's ignore, sparse-checkout and attributes files.

A path is given from the folder that the file's patterns start at, with forward slashes.
"""

import os
import re


def attributes_file(common_dir: str) -> str:
    """Returns the clone's own attributes file, which is never committed."""
    return os.path.join(common_dir, "info", "attributes")


def exact_glob(path: str) -> str:
    """Returns the glob that matches this path alone. Each kind of file has more to escape: see the functions below."""
    return "/" + re.sub(r"[\\*?\[]", r"\\\g<0>", path)


def ignore_pattern(path: str) -> str:
    """Returns the line of an ignore or sparse-checkout file that matches this path.

    Git drops spaces at the end of a line unless they are escaped. These files cannot spell a line break, so `?`
    stands for it, and also matches any other character in that place.
    """
    return re.sub(r"[\r\n]", "?", exact_glob(path).replace(" ", "\\ "))


def attribute_pattern(path: str) -> str:
    """Returns the first word of a line in an attributes file that matches this path alone."""
    return quoted_for_attributes(exact_glob(path))


def portable_attribute_pattern(path: str) -> str:
    """Returns a pattern for a `.gitattributes` that is committed, and so is read by other programs than git.

    It needs no quotes: white space is written as `git lfs track` writes it, and matches any white space.
    """
    return re.sub(r"[ \t\r\n]", "[[:space:]]", exact_glob(path))


def quoted_for_attributes(glob: str) -> str:
    """Returns a glob as one word of an attributes file, in C quotes if it needs them.

    Git undoes the quoting first, and then reads what is left as a glob.
    """
    escaped = re.sub(r'["\\\x00-\x1f]', lambda match: f"\\{ord(match[0]):03o}", glob)
    if escaped == glob and " " not in glob:
        return glob
    return f'"{escaped}"'
