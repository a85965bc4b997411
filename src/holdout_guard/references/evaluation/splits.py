"""Judges a library that is asked for one split of a local folder, as Hugging Face's `datasets` is."""

import re
from collections.abc import Iterable

from holdout_guard.core.wording import word_set
from holdout_guard.references.evaluation import library, listings
from holdout_guard.references.evaluation.listings import Folder, LibraryCall
from holdout_guard.references.evaluation.state import Evaluation
from holdout_guard.references.evaluation.values import (
    ANYTHING,
    Listed,
    Site,
    Splits,
    String,
    Unknown,
    Value,
    atoms_of,
    elements,
    fields_of,
    reaches,
    strings,
)
from holdout_guard.references.folders import Guarded, relative
from holdout_guard.references.hints import Hint

# The formats that `load_dataset` takes in place of a data set's name.
_BUILDERS = word_set("csv json parquet text arrow xml pandas webdataset imagefolder audiofolder videofolder pdffolder")
# The words by which it gives a file to a split, if they stand in the name of its folder or else in its own.
_KEYWORDS = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("validation", "valid", "val", "dev"), "validation"),
    **dict.fromkeys(("test", "testing", "eval", "evaluation"), "test"),
}
_BETWEEN_WORDS = re.compile(r"[-._ /0-9]+")
_SHARD = re.compile(r"data/(\w+)-\d{5}-of-\d{5}")
_ASKS = "asks a library for a split that is"


def handled(state: Evaluation, call: LibraryCall, otherwise: Value) -> Value | None:
    """Judges a call that loads or saves splits, and returns its value if that is not `otherwise`."""
    if held := _splits_in(call.receiver):
        return _method(state, call, held)
    if any(reaches(otherwise)):
        return None
    match call.name:
        case "load_dataset":
            return _load_dataset(state, call)
        case "load_from_disk":
            folders = listings.located(state, call.argument(0, "dataset_path", "dataset_dict_path"))
            return _load_from_disk(state, folders, call.site)
        case "DatasetDict":
            return call.argument(0) if fields_of(call.argument(0)) else None
        case "save_to_disk":
            folders = listings.located(state, call.argument(0, "dataset_dict_path"))
            saved = _by_folder(state, folders, call.site)
            for name in fields_of(call.receiver):
                _ask(state, saved, String(name), call.site, fact="saves a split as")
            return None
    if "split" in call.keywords:  # torchvision, TensorFlow Datasets and others keep each split in a folder of its name.
        folders = listings.located(state, call.argument(0, "root", "data_dir", "root_dir"))
        return _ask_for_all(state, _by_folder(state, folders, call.site), call.keywords["split"], call.site)
    return None


def ask(state: Evaluation, owner: Value, key: Value, site: Site) -> Value | None:
    """Judges `owner[key]`, and returns the data if that is the set."""
    data = None
    for splits in _splits_in(owner):
        state.hits.note_handed_on(reaches(key))
        for name in strings(key):
            data = _ask(state, splits, name, site) or data
    return data


def _ask(
    state: Evaluation, splits: Splits, name: String, site: Site, hint: Hint | None = None, fact: str = _ASKS
) -> Value | None:
    if name.reach or name.text.lower() not in splits.guarded:
        return None
    listed, file = splits.guarded[name.text.lower()]
    asked_at = name.chosen_at or (site if state.is_home else listed.site)
    asking = Listed(asked_at, state.scopes.frame.scope.file, listed.doubt)
    return listings.blame(state, asking, fact, file, site, hint)


def _ask_for_all(state: Evaluation, splits: Splits, asked: Value, site: Site) -> Value | None:
    """Judges a library's `split`, which may be `test`, `train+test[:10%]`, `all`, `Split.TEST` or a list of those."""
    data = None
    for atom in atoms_of(elements(asked)):
        if isinstance(atom, Unknown) and atom.keys[-2:-1] == ("Split",):
            atom = String(atom.keys[-1])
        if not isinstance(atom, String):
            continue
        names = list(splits.fields) if atom.text.lower() == "all" else re.split(r"\s*[+[]\s*", atom.text)
        for name in names:
            data = _ask(state, splits, atom._replace(text=name), site) or data
    return data


def _splits_in(value: Value) -> list[Splits]:
    return [atom for atom in value if isinstance(atom, Splits)]


def _method(state: Evaluation, call: LibraryCall, held: list[Splits]) -> Value:
    """Evaluates a method of a `DatasetDict`. Most of them give another with the same splits."""
    if call.name == "pop":
        data = ask(state, call.receiver, call.argument(0), call.site) if call.site.slot.label else None
        for splits in held:
            splits.drop(call.argument(0))
        return data or ANYTHING
    return call.receiver


def take_all(state: Evaluation, owner: Value, site: Site, *, with_names: bool) -> None:
    """Judges `values()`, or `items()`, by whose names the code may still pick."""
    for splits in _splits_in(owner):
        for name in splits.fields:
            _ask(state, splits, String(name), site, Hint.FILTERED if with_names else None)


# --- Which files make which split ---


def _load_from_disk(state: Evaluation, folders: Iterable[Folder], site: Site) -> Value | None:
    folders = list(folders)
    for folder in folders:
        for file in state.folders.below(folder.path):
            if relative(file.path, folder.path).count("/") == 0 and file.path.endswith(".arrow"):  # one `Dataset`
                listed = listings.origin(state, folder, site)
                return listings.blame(state, listed, "loads a whole folder, including", file, site)
    return _value_of(state, _by_folder(state, folders, site))


def _by_folder(state: Evaluation, folders: Iterable[Folder], site: Site) -> Splits:
    splits = Splits()
    for folder in folders:
        for file in state.folders.below(folder.path):
            name, slash, _ = relative(file.path, folder.path).partition("/")
            if slash:
                splits.hold(name.lower(), listings.origin(state, folder, site), file)
    return splits


def _load_dataset(state: Evaluation, call: LibraryCall) -> Value | None:
    splits = Splits()
    if not call.argument(3, "data_files"):
        for folder in listings.located(state, _dataset_folder(call)):
            for file in state.folders.below(folder.path):
                if name := _split_of(state, folder, file):
                    splits.hold(name, listings.origin(state, folder, call.site), file)
    asked = call.argument(4, "split")
    if asked and asked != (String(""),):
        return _ask_for_all(state, splits, asked, call.site)
    return _value_of(state, splits)


def _dataset_folder(call: LibraryCall) -> Value:
    path, inner = call.argument(0, "path"), call.argument(2, "data_dir")
    if any(string.text in _BUILDERS for string in strings(path)):
        return inner
    return library.concatenated([path, inner], "/") if inner else path


def _split_of(state: Evaluation, folder: Folder, file: Guarded) -> str | None:
    """Returns the split to which `load_dataset` gives a file. Where no name tells, all files are `train`."""
    if name := _named_split(relative(file.path, folder.path)):
        return name
    beside = (relative(path, folder.path) for path in state.target.tree.under(folder.path))
    return None if any(map(_named_split, beside)) else "train"


def _named_split(path: str) -> str | None:
    if shard := _SHARD.match(path):
        return shard[1].lower()
    return next((_KEYWORDS[word] for word in _BETWEEN_WORDS.split(path) if word in _KEYWORDS), None)


def _value_of(state: Evaluation, splits: Splits) -> Value | None:
    """Returns all the splits. The set's distinctive name counts too, as it does wherever a library is given it."""
    for name, place in state.target.splits.items():
        listed = Listed(None, state.scopes.frame.scope.file)
        splits.guarded.setdefault(name, (listed, Guarded("", place)))
    return (splits,) if splits.guarded else None
