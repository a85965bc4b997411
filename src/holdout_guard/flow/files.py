"""Reading and writing files, through which rows pass from one program to another."""

from holdout_guard.flow import places
from holdout_guard.flow.objects import Call, Container, Thing, first_of, may_be
from holdout_guard.flow.rows import Part, Source, SourceKind
from holdout_guard.flow.run import Run
from holdout_guard.flow.trace import Action, Written
from holdout_guard.flow.values import Data, Value, any_of, merged, together


def read(
    run: Run, call: Call, target: Value, kind: SourceKind = SourceKind.FILE, *, has_splits: bool = False
) -> Value | None:
    """Returns what is in the file or folder that the value names, or None if it names none."""
    given = run.data(target, call.site)
    if _names_cases(given):
        return run.table(given, is_one_case=target.is_one_case)
    paths = [run.path(text) for text in target.texts if any(char.isalnum() for char in text)]
    if not paths:
        return None
    found = any_of(_content(run, call, Source(kind, path, call.site, has_splits)) for path in paths)
    return found._replace(is_one_case=target.is_one_case)


def _names_cases(path: Data) -> bool:
    """Says whether a path is itself a case of some data, as one from a table or from a list that was split is."""
    return any(part.sides or part.source.kind in (SourceKind.FILE, SourceKind.LIBRARY) for part in path.rows)


def _content(run: Run, call: Call, source: Source) -> Value:
    run.trace.read.add(source.name)
    own = frozenset([Part(source)])
    run.record(Action.MADE, call, own)
    for store in (run.trace.written, run.written_by_others):
        for path, (value, data) in store.items():
            if places.are_same_file(source.name, path):
                return _read_back(run, value, data, source)
    return run.table(Data(rows=own))


def _read_back(run: Run, value: Value, data: Data, file: Source) -> Value:
    """Returns what was written: a model, a few tables that must be kept apart, or rows that are now also the file's."""
    container = first_of(value, Container)
    if container and (container.is_complete or data.scores):
        return value
    if may_be(value, Thing) and not data.is_of_rows:
        return value
    if not data.is_of_rows:
        return run.table(Data(rows=frozenset([Part(file)]), marks=data.marks))
    return run.table(data._replace(rows=frozenset(Part(part.source, part.sides, via=file) for part in data.rows)))


def write(run: Run, call: Call, target: Value, value: Value) -> None:
    data = run.data(value, call.site)
    run.use(data)
    if not data.is_of_rows and not data.marks and not may_be(value, Container) and not may_be(value, Thing):
        return
    for text in target.texts:
        path = run.path(text)
        earlier = run.trace.written.get(path)
        if earlier and (run.loops or not data.is_of_rows):
            run.trace.written[path] = Written(together(earlier.value, value), merged(earlier.data, data))
        else:
            run.trace.written[path] = Written(value, data)
    if not data.predicted:
        run.record(Action.WRITTEN, call, data.rows)
