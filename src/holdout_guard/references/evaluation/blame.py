"""Blames the checked file for reaching the set through a source, which is a runner or a waived file."""

from collections.abc import Container

from holdout_guard.references import syntax
from holdout_guard.references.evaluation.hits import Hits
from holdout_guard.references.evaluation.values import NOWHERE, Atom, Reach, Site, String, Unknown, Value, reach_of


class Blame:
    def __init__(self, hits: Hits, sources: Container[str]) -> None:
        self._hits = hits
        self._sources = sources
        self.imports: dict[str, syntax.Import] = {}  # the checked file's from sources, by the names that they bind
        self._untouched: dict[int, tuple[Atom, Site]] = {}

    def hold(self, atom: Atom, site: Site) -> None:
        """Notes something that the checked file imported or made, and has not yet looked into."""
        self._untouched[id(atom)] = atom, site

    def touch(self, atom: Atom) -> None:
        """Notes that the code looks into the atom, so that only what it takes from there counts."""
        self._untouched.pop(id(atom), None)

    def untouched(self) -> list[tuple[Atom, Site]]:
        return list(self._untouched.values())

    def add(self, reach: Reach, site: Site, through: str | None = None) -> None:
        """Blames a site for one of the set's paths. `through` is the file whose function it called to get there.

        A file that names the set with no waiver is reported itself, so only a source passes the blame on.
        """
        hits = self._hits
        source = through if through and through in self._sources else reach.file
        if reach.file == hits.file or source not in self._sources:
            return
        is_call = bool(through) or isinstance(site.node, syntax.Call)

        imported = self._import_behind(site.node)
        if imported and imported.name:
            fact = f"imports {imported.name} from {source} and so reaches {reach.place}"
            site = hits.site(imported, NOWHERE)
        elif reach.is_read and not through and hits.only_handles_data(source, site):
            return
        else:
            fact = f"uses {source} to reach {reach.place}"

        if not is_call:
            hits.by_calling.discard(site)
        elif site not in hits.found:
            hits.by_calling.add(site)
        hits.add(site, fact, source=source)

    def _import_behind(self, node: syntax.Node) -> syntax.Import | None:
        """Returns the import from a source that binds the name with which the expression starts."""
        if isinstance(node, syntax.Call):
            node = node.function
        return self.imports.get(syntax.dotted(node).partition(".")[0])

    def adopt(self, value: Value, site: Site) -> Value:
        """Blames the checked file for each path of the set that it takes from another, and makes it its own."""
        foreign = [reach for reach in map(reach_of, value) if reach and reach.file != self._hits.file]
        if not foreign:
            return value
        for reach in foreign:
            self.add(reach, site)
        own = foreign[0]._replace(file=self._hits.file)
        return tuple(_with_reach(atom, own) for atom in value)


def _with_reach(atom: Atom, reach: Reach) -> Atom:
    if isinstance(atom, String | Unknown) and atom.reach:
        return atom._replace(reach=reach)
    return atom
