"""Finds the byte strings that any reference to a set must hold, so that most files need not be parsed."""

import re
from collections.abc import Callable, Collection, Iterable

from holdout_guard.content.file_types import CONFIGURATION, PROGRAMS, language_of
from holdout_guard.core.paths import is_glob
from holdout_guard.references.bundles import has_in_a_path, imported, is_minified, reaches_out, without_comment_lines
from holdout_guard.references.hints import is_distinctive
from holdout_guard.references.targets import Target

_FEW = 32  # beyond this many names, a file's words are looked up instead of each name being sought
_WORD = rb"[\w.+-]++"
# How a wildcard looks when the folder before it is joined on from elsewhere.
_WILDCARDS = ('"*', "'*", "/*/", "/**/", "*.", "}/*", '*"', "*'", "glob(")
_EVERYWHERE = frozenset(b"data test tests eval input output model models file files result results config".split())
# What follows a folder's name where it is part of a path, or of a variable that stands for it.
_AS_FOLDER = rb"""["'`/\\}]|\)/|_?(?:dir|path|folder)| [/+]|, f?["']|\.r?glob|\.join"""
_AS_WORD = rb"(?<![a-z])(?:%b)(?![a-z])"  # A command's words need no quotes, and others may follow them.
# A selector as part of a short string or a path, or as the value of an option or a key.
_AS_VALUE = b"(?m)" + _AS_WORD + rb"""[\w.-]{0,40}(?:["'`/\\{$%%]|[ \t]*(?:[-,;&|>#)\]}\r]|$))"""
# In most programs, only a string or a constant can hold it. Comments and names such as `test_load` are passed over.
_IN_STRING = rb"""["'`}](?:[\w./\\,*+:$%%-]{0,200}?[./\\,*+:])?([\w-]{0,40}?(?:%b)[\w-]{0,40}+)[^\s"'`]{0,200}+["'`]"""
_IN_LIST = rb"""(?<![a-z])(?:%b)[\w ,]{0,40}["'`]\.split"""
_AS_MEMBER = rb"\w\.(?:%b)(?:\.value)?\s*[,)\]}]"  # as in `load(Split.test)`
_AS_ARGUMENT = rb"(?: --?[\w-]+[ =]|\.(?:py|sh)(?: \S+){0,4} |\w=)(?:%b)(?![a-z_(])"  # of a command in a string
_AS_ATTRIBUTE = rb"\.\w{0,40}(?:%b)\w*+(?!\()"  # as in `config.test_path`
_BEFORE_SUFFIX = (b"}.", b'".', b"'.", b"%s.")
# A line that is a comment. Those that could instead end a string of several lines, or be filled in by one, are kept.
_SLASHES = rb"(?m)^[ \t]*+// (?![^\n]*?(?:[`{<]|\*/))[^\r\n]*+"
_COMMENT_LINES = {
    "python": rb"(?m)^(?<!\\\n)(?<!\\\r\n)[ \t]*+#(?![^\n]*?(?:\{|'{3}|\"{3}))[^\r\n]*+",
    "bash": rb"(?m)^[ \t]*+# (?![^\n]*?[\"'`$])[^\r\n]*+",
    **dict.fromkeys(("javascript", "typescript", "tsx", "go"), _SLASHES),
}
_LARGEST_SETTINGS = 1 << 17


class ReferencePrefilter:
    def __init__(self, target: Target, sources: Collection[str]) -> None:
        """`sources` are the runners and the waived files."""
        modules = {name for path in sources if language_of(path) in PROGRAMS for name in _module_names(path)}
        plain = {*target.splits, *target.held_out.names}
        weak = set(_WILDCARDS if target.parents else ())
        for place in target.places:
            spellings = _spellings(place.segments)
            # A common word leads to the set only together with a folder on the way.
            (weak if len(spellings) > 1 and place.segments[-2:-1] and target.parents else plain).update(spellings)
            for folder, inner in zip(place.segments, place.segments[1:], strict=False):
                if not is_glob(folder):
                    plain.update(f"{folder}/{start}" for start in "*?[{")
                    plain.update((f"{folder}\\*", f"{folder}/{inner[:1]}*", f"{folder}/{inner[:2]}"))
        question = "names", bool(target.held_out.recipients), sorted(target.splits)
        names, suffixes = target.policy.data_summary(target.held_out, target.tree, question, lambda: _of_files(target))
        self._plain = _fewest(map(_searchable, plain))
        self._names = _Names(names)
        self._symbols = list(map(_searchable, target.held_out.names))
        self._modules = _Names(modules)
        self._parents = [_searchable(name) for name in target.parents]
        self._weak = _fewest(map(_searchable, weak))
        self._ways = tuple(f"{place.segments[0]}/" for place in target.places if len(place.segments) > 1)
        self._selectors = sorted(map(_searchable, target.selectors))
        self._paths = "\n".join("/".join(place.segments) for place in target.places).encode("utf-8", "replace")
        self._has_sources, self._reads_comments = bool(sources), target.held_out.match == "words"
        # A template that leaves the split open still spells what comes after it.
        self._suffixes = list(map(_searchable, suffixes[:_FEW]))
        self._templates = [before + suffix for suffix in self._suffixes for before in _BEFORE_SUFFIX]

    def for_search(self) -> list[bytes]:
        """Every file that `occur_in` accepts holds one of these in some letter case, or lies on the way."""
        # A wildcard counts only beside a parent folder's name, so whichever is the rarer in code will do.
        is_rare = all(len(name) > 3 and name not in _EVERYWHERE for name in self._parents)
        either = self._parents if is_rare else self._weak
        needles = _fewest([*self._plain, *self._names.coarse(), *self._modules.coarse(), *either, *self._indirect])
        wide = {b"\0".join(bytes([byte]) for byte in needle) for needle in needles}
        wide.update(b"\0\0\0".join(bytes([byte]) for byte in needle) for needle in needles if len(needle) > 3)
        foreign = (needle.decode() for needle in needles if not needle.isascii())
        wide.update(text.encode(form).partition(b"\n")[0] for text in foreign for form in ("utf-16-le", "utf-16-be"))
        return sorted({*needles, *wide})

    @property
    def _indirect(self) -> list[bytes]:
        """Each needle slows a search, so one suffix stands for all its templates, and for the files that have it."""
        return [*self._selectors, *(b"." + suffix for suffix in self._suffixes), b"splits"]

    def for_windows(self) -> list[str]:
        """What a string in a data file holds if it leads to the set."""
        return [needle.decode() for needle in _fewest([*self._plain, *self._names.coarse(), *self._weak])]

    def on_the_way(self, paths: Iterable[str]) -> list[str]:
        """The files in a folder above the set, from which a relative path need not name that folder."""
        ways = self._ways
        return [path for path in paths if path.lower().startswith(ways)]

    def occur_in_code(self, path: str, content: bytes, language: str) -> bool:
        """For a whole file, whose comments are left out if that could spare it being parsed."""
        if not self.occur_in(path, content, language):
            return False
        if self._reads_comments or language not in _COMMENT_LINES:
            return True
        code, comments = re.subn(_COMMENT_LINES[language], b"", content)
        return not comments or self.occur_in(path, code, language)

    def is_tied(self, path: str, content: bytes, is_ours: Callable[[str], bool]) -> bool:
        """Whether a script names the set, or has any way to get from a common word to the project's files.

        `is_ours` says whether a module that it imports is a file of the repository.
        """
        if self._reads_comments:
            return True
        spelled = without_comment_lines(content)
        content = spelled.lower()
        if self._names.occur_in(content) or any(name in content for name in self._symbols):
            return True
        common = [needle for needle in self._plain if needle.strip(b"/\\\"'`") != needle]
        if has_in_a_path(content, {*self._plain} - {*common}, in_quotes=False):
            return True
        if is_minified(content):
            return has_in_a_path(content, common, in_quotes=True)
        if has_in_a_path(content, [*common, *(name + b"/" for name in self._parents)], in_quotes=True):
            return True
        if self.on_the_way([path]) or any(template in content for template in self._templates):
            return True
        return any(reaches_out(module) or is_ours(module) for module in imported(spelled))

    def _imports_a_source(self, content: bytes) -> bool:
        """A name that is only a part of a longer word, as `eval` is of `evaluate`, imports nothing."""
        if not self._modules.occur_in(content):
            return False
        return self._modules.is_many or any(_is_word_in(content, name) for name in self._modules.coarse())

    def occur_in(self, path: str, content: bytes, language: str) -> bool:
        """`content` is UTF-8."""
        spelled, content = content, content.lower()
        if any(needle in content for needle in self._plain) or self._names.occur_in(content):
            return True
        is_program = language in PROGRAMS and (language != "markup" or b"<script" in content)
        if is_program and (self._imports_a_source(content) or self._may_select(content, spelled, language)):
            return True
        has_commands = language in CONFIGURATION or language in ("bash", "commands")
        if has_commands and len(content) < _LARGEST_SETTINGS and self._has_word(content, _AS_WORD):
            return True
        parents = [re.escape(name) for name in self._parents if name in content]
        on_the_way = bool(self.on_the_way([path]))
        if not (parents or on_the_way) or not any(form in content for form in self._weak):
            return False
        if on_the_way or any(re.search(b"%s(?:%s)" % (name, _AS_FOLDER), content) for name in parents):
            return True
        return any(re.search(rb"[=/] ?%s\s" % name, content) for name in parents)  # a shell variable's value

    def _may_select(self, content: bytes, spelled: bytes, language: str) -> bool:
        """Whether a program may get the set's name from another file, or hand it to one."""
        if b"splits" in content and re.search(rb"(?:in|of|import|[(,=]) *[\w.]*splits\b", content):
            return True
        is_template = any(template in content for template in self._templates)
        if is_template and any(word in content for word in (b"split", *self._parents)):
            return True
        if not (content := self._near_selectors(content)):
            return False
        has_bare_words = language in ("bash", "commands", "notebook")
        shapes = [_AS_VALUE] if has_bare_words else [_IN_LIST, _AS_MEMBER]
        shapes += [_AS_ARGUMENT, *[_AS_ATTRIBUTE] * self._has_sources]
        return any(self._has_word(content, shape) for shape in shapes) or self._in_string_or_constant(content, spelled)

    def _near_selectors(self, content: bytes) -> bytes:
        """The lines that hold one, and any closing sign after them. The shapes are slow to seek in a whole file."""
        parts = []
        for word in self._selectors:
            for match in re.finditer(rb"%b[^\n]*+(?=(\s*+[,)\]}])?)" % re.escape(word), content):
                parts.append(content[content.rfind(b"\n", 0, match.start()) + 1 : match.end()] + (match[1] or b""))
        return b"\n".join(parts)

    def _in_string_or_constant(self, content: bytes, spelled: bytes) -> bool:
        """`"test_en"` counts only if the set's path has that word, or a source may keep the path under that key."""
        for word in (word for word in self._selectors if word in content):
            names = re.findall(_IN_STRING % re.escape(word), content)
            if any(self._has_sources or name.strip(b"_-") in self._paths for name in names):
                return True
            if word.upper() in spelled and re.search(rb"(?<![A-Z])%b(?![A-Z])" % re.escape(word.upper()), spelled):
                return True
        return False

    def _has_word(self, content: bytes, shape: bytes) -> bool:
        """Whether a selector stands in the content in this shape."""
        words = b"|".join(re.escape(word) for word in self._selectors if word in content)
        return bool(words and re.search(shape % words, content))


def _is_word_in(content: bytes, name: bytes) -> bool:
    if not re.fullmatch(rb"\w+", name):
        return name in content
    return re.search(rb"%b(?<![a-z]%b)(?![a-z])" % (name, name), content) is not None


def _of_files(target: Target) -> list[list[str]]:
    """The names of the set's files that tell more than its own name does, and their suffixes."""
    names = [name for name in target.file_names if not any(split in name for split in target.splits)]
    return [names, sorted({path.rpartition(".")[2] for path in target.data if "." in path[-10:]})]


class _Names:
    """Any number of file or module names."""

    def __init__(self, names: Collection[str]) -> None:
        self.is_many = len(names) > _FEW
        joined = "/".join(names).encode("utf-8", "replace").lower()
        if self.is_many and re.fullmatch(_WORD, joined.replace(b"/", b"")):  # All are plain words, as is usual.
            self._names, self._odd = set(joined.split(b"/")), set[bytes]()
            return
        self._names = {_searchable(name) for name in names}
        self._odd = {name for name in self._names if not re.fullmatch(_WORD, name)} if self.is_many else self._names
        if len(self._odd) > _FEW:
            self._odd = {b"." + name.rpartition(b".")[2] if b"." in name else name for name in self._odd}

    def coarse(self) -> Collection[bytes]:
        if not self.is_many:
            return self._names
        starts = {name[:5] for name in self._names}
        if len(starts) > _FEW:
            starts = {b"." + name.rpartition(b".")[2] if b"." in name else name for name in self._names}
        return starts | self._odd

    def occur_in(self, content: bytes) -> bool:
        if any(name in content for name in self._odd):
            return True
        if not self.is_many:
            return False
        words = set(re.findall(_WORD, content))
        return not self._names.isdisjoint(words.union(*(word.split(b".") for word in words if b"." in word)))


def _spellings(segments: tuple[str, ...]) -> list[str]:
    """What any spelling of a path holds, whichever way its segments are joined."""
    for name in reversed(segments):
        if is_glob(name):
            piece = max(re.split(r"[*?]|\[[^]]*+\]?", name.rpartition(".")[0] or name), key=len)
            if len(piece) > 2:
                return [piece]
        elif "." in name or is_distinctive(name):
            return [name]
        else:
            # A common word counts only next to a separator or a quote.
            return [f"/{name}", f"\\{name}", f"{name}/", f"{name}\\", f'{name}"', f"{name}'", f"{name}`"]
    return ["/"]


def _searchable(text: str) -> bytes:
    """Letters outside ASCII may be escaped or in another case, so the longest run without them is sought."""
    if not text.isascii():
        run = max(re.split(r"[^ -~]", text), key=len)
        text = run if len(run) > 2 else text
    return text.encode("utf-8", "replace").lower().partition(b"\n")[0]


def _fewest(needles: Iterable[bytes]) -> list[bytes]:
    kept: list[bytes] = []
    for needle in sorted(set(needles), key=lambda needle: (len(needle), needle)):
        if not any(shorter in needle for shorter in kept[:_FEW]):
            kept.append(needle)
    return kept


def _module_names(path: str) -> list[str]:
    """What a file that imports this one must spell."""
    folder, _, name = path.rpartition("/")
    stem = name.rpartition(".")[0] or name
    package = [folder.rpartition("/")[2]] if folder else []
    if stem == "__init__":
        return [*package, ". import"]
    if stem == "index":
        return [*package, "/index", '."', ".'", './"', "./'"]
    return package if stem == "mod" or name.endswith(".go") else [stem]
