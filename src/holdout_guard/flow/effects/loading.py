"""Calls that read and write files, and that load a library's data set."""

import re
from dataclasses import dataclass

from holdout_guard.flow import containers, files, subsets
from holdout_guard.flow.effects.passing import unknown
from holdout_guard.flow.effects.splitting import spelled_call
from holdout_guard.flow.objects import Call, Container, Thing, data_of, first_of, may_be, word_of
from holdout_guard.flow.rows import Cut, CutKind, Part, Side, Site, Source, SourceKind
from holdout_guard.flow.run import Run
from holdout_guard.flow.trace import Action
from holdout_guard.flow.values import ABSENT, ANY, Data, Value, all_of, any_of, constant

PUBLISHED = Cut(CutKind.LIBRARY, "")
_SPLIT_NAME = re.compile(r"(train|test|validation|valid|val|dev)([_-]\w+)?")
_FILE_FORMATS = ("csv", "json", "text", "parquet", "arrow", "pandas", "imagefolder", "audiofolder", "videofolder")


@dataclass(frozen=True)
class Reads:
    path: str = "0"
    has_splits: bool = False

    def __call__(self, run: Run, call: Call) -> Value:
        target = call.receiver if self.path == "self" else call.get(self.path)
        content = files.read(run, call, target, has_splits=self.has_splits)
        return content._replace(is_one_case=False) if content else unknown(run, call)


@dataclass(frozen=True)
class Writes:
    path: str
    value: str

    def __call__(self, run: Run, call: Call) -> Value:
        target = call.receiver if self.path == "self" else call.get(self.path)
        if self.value == "keywords":
            value = run.mapping(call.keywords)
        else:
            value = call.receiver if self.value == "self" else call.get(self.value)
        files.write(run, call, target, value)
        return ANY


def opens(run: Run, call: Call) -> Value:
    """Returns a file's content, or its path if it is opened for writing."""
    path = call.receiver if call.is_method else call.get("0 file")
    if set(call.get("0 mode" if call.is_method else "1 mode").text or "") & set("wax"):
        return path
    return files.read(run, call, path) or run.table(Data(rows=run.opaque_rows(call.site)))


def loads_object(run: Run, call: Call) -> Value:
    """Unpickles what may be data or a model, from a path or an open file."""
    content = files.read(run, call, call.get("0 filename file f")) or call.get("0")
    if may_be(content, Thing) or may_be(content, Container):
        return content
    thing = run.thing(call)
    thing.born_in = run.loops
    return Value(data_of(content), objects=(*content.objects, thing))


def reads_folder(run: Run, call: Call) -> Value:
    """Loads a folder of pictures as Keras does, which can also hold back a share of it."""
    content = Reads("0 dataframe directory")(run, call)
    subset = call.get("subset").text
    if subset is None:
        return content
    cut = Cut(CutKind.RANDOM, "validation_split")
    spelling = spelled_call(call, "seed validation_split")
    training, held_back = (run.table(data_of(content).on(Side(cut, name, call.site, spelling))) for name in "01")
    run.trace.variables.update((part.sides, "validation") for part in held_back.data.rows)
    return {"training": training, "validation": held_back}.get(subset, run.sequence([training, held_back]))


def named_split(run: Run, value: Value, name: str | None, site: Site) -> Value | None:
    """Returns the split of that name, if the value is a whole data set that has named splits."""
    data = data_of(value)
    if not data.rows or not all(part.source.has_splits and not part.sides for part in data.rows):
        return None
    if name is None:
        return any_of(_split_of(run, data, one, site) for one in ("train", "test"))
    return _split_of(run, data, name, site) if _SPLIT_NAME.fullmatch(name) else None


def _split_of(run: Run, data: Data, name: str, site: Site) -> Value:
    parts = frozenset(_part_named(run, part.source, name, site) for part in data.rows)
    run.record(Action.MADE, Call(site, ""), parts)
    return run.table(data._replace(rows=parts))


def _part_named(run: Run, source: Source, name: str, site: Site) -> Part:
    if source.kind is SourceKind.LIBRARY:
        return Part(source, (Side(PUBLISHED, name, site, f"{source.call}[{name!r}]"),))
    path = f"{source.name}/{name}"
    return Part(Source(SourceKind.FILE, path if run.codebase.tree.under(path) else f"{path}*", source.site))


def _library_data(run: Run, call: Call, name: str, spelling: str) -> Value:
    source = Source(SourceKind.LIBRARY, name, call.site, has_splits=True, call=spelling)
    return run.table(Data(rows=frozenset([Part(source)])))


def _asked_for(run: Run, call: Call, whole: Value, split: Value) -> Value:
    """Returns what a `split` argument asks for, such as "test", "train[:80%]", "train+test" or a list of those."""
    if not split.is_given:
        return whole
    if first_of(split, Container):
        return run.sequence([_asked_for(run, call, whole, one) for one in containers.items_of(split) or [ANY]])
    if word := word_of(split):
        split = constant(word)
    if not split.texts:
        return named_split(run, whole, None, call.site) or whole
    return any_of(all_of(_one_split(run, call, whole, one) for one in text.split("+")) for text in split.texts)


def _one_split(run: Run, call: Call, whole: Value, spelled: str) -> Value:
    name, _, bounds = spelled.strip().rstrip("]").partition("[")
    if mapping := first_of(whole, Container):
        split = containers.item(run, mapping, constant(name))
    else:
        split = named_split(run, whole, name, call.site) or whole
    if not bounds:
        return split
    lower, upper = (constant(bound or None) for bound in bounds.partition(":")[::2])
    data = subsets.sliced(data_of(split), call.site, lower, upper)
    run.record(Action.SLICED, call, data.rows)
    return run.table(data)


def loads_from_hub(run: Run, call: Call) -> Value:
    """Does as `datasets.load_dataset`."""
    path = call.get("0 path")
    given_files = call.get("3 data_files")
    if given_files.is_given:
        mapping = first_of(given_files, Container)
        by_split = mapping.fields if mapping and mapping.is_mapping else {"train": given_files}
        whole = run.mapping({split: _files(run, call, paths) for split, paths in by_split.items()})
    elif path.text in _FILE_FORMATS or (path.text and run.codebase.tree.under(run.path(path.text))):
        whole = Reads("2 data_dir" if path.text in _FILE_FORMATS else "0 path", has_splits=True)(run, call)
    else:
        name = "/".join(one.text or "*" for one in [path, *call.all("1 name")] if one.is_given)
        revision = [f"revision={one.spelling}" for one in call.all("revision")]
        whole = _library_data(run, call, name, f"load_dataset({', '.join([repr(name), *revision])})")
    return _asked_for(run, call, whole, call.get("4 split"))


def _files(run: Run, call: Call, paths: Value) -> Value:
    return all_of(files.read(run, call, path) or ANY for path in containers.items_of(paths) or [paths])


@dataclass(frozen=True)
class LoadsSplit:
    """Loads a published data set. `split` is the argument that names the split, and `name` that of the data set."""

    split: str = "split"
    name: str = ""
    is_training: str = ""  # the argument that is false for the test split, if the library has one
    default: str | None = "train"

    def __call__(self, run: Run, call: Call) -> Value:
        name = (call.get(self.name).text or "*") if self.name else call.last_name
        split = next((one for one in call.all(self.split) if one.texts or not one.constants), ABSENT)
        flag = next((one for one in call.all(self.is_training) if not one.texts), ABSENT)
        if flag.is_given:  # The split's name, if there is one too, is that of a variant.
            name = "/".join([name, *split.texts])
            split = any_of(constant("train" if one else "test") for one in flag.constants)
        elif not split.is_given:
            split = constant(self.default)
        spelling = f"{call.last_name}({name!r})" if name != call.last_name else f"{name}()"
        return _asked_for(run, call, _library_data(run, call, name, spelling), split)


def loads_both_splits(run: Run, call: Call) -> Value:
    """Does as `keras.datasets.mnist.load_data`."""
    name = call.name.split(".")[-2]
    whole = _library_data(run, call, name, f"{name}.{spelled_call(call, 'seed test_split')}")
    splits = [[_one_split(run, call, whole, split) for _ in "xy"] for split in ("train", "test")]
    return run.sequence([run.sequence(pair) for pair in splits])


def loads_whole(run: Run, call: Call) -> Value:
    """Loads a published data set that has no splits."""
    name = " ".join([call.last_name, *call.get("0 name").texts])
    return run.table(Data(rows=frozenset([Part(Source(SourceKind.LIBRARY, name, call.site))])))
