"""Works out which files a program writes."""

import re

from holdout_guard.core.paths import folder_of
from holdout_guard.core.policy import HeldOutSet, Policy
from holdout_guard.core.tree import Tree
from holdout_guard.references import budget
from holdout_guard.references.evaluation.evaluator import Evaluator, Project
from holdout_guard.references.evaluation.hits import Hits
from holdout_guard.references.evaluation.settings import Settings
from holdout_guard.references.evaluation.values import Site, String, Value
from holdout_guard.references.matching import PathMatcher
from holdout_guard.references.modules import Modules
from holdout_guard.references.paths import ELSEWHERE, GUESSED, OUTPUT, ROOT, SCRATCH, UNKNOWN, normal
from holdout_guard.references.targets import Target

_WRITING = re.compile(
    r"to_(?:csv|json|parquet|excel)|write[_.](?:text|bytes|csv)|(?:write|append)File(?:Sync)?|WriteFile"
)


def written_by_runners(tree: Tree, policy: Policy, held_out: HeldOutSet) -> list[str]:
    """Paths from the repository's root, with `*` for each part that is not known."""
    target, runners = Target(tree, policy, held_out), tree.select(held_out.runners)
    project = Project(PathMatcher(target), Modules(target, runners, ()))
    found: set[str] = set()
    for runner in runners:
        try:
            with budget.for_one_file():
                (watcher := _Watcher(project)).program(runner)
        except (budget.OverBudget, RecursionError):
            continue
        found.update(_as_glob(text, runner, tree) for text in watcher.written if SCRATCH not in text)
    return sorted(path for path in found if re.search(r"\w", path.rpartition(".")[0]) and not path.startswith(".."))


class _Watcher(Evaluator):
    def __init__(self, project: Project) -> None:
        super().__init__(project, Hits(project.matcher, ""), Settings())
        self.written: set[str] = set()

    def matters(self, default: str) -> bool:
        return True

    def opaque(self, name: str, given: list[Value], site: Site) -> Value:
        texts = [atom.text for value in given for atom in value if isinstance(atom, String)]
        if _WRITING.fullmatch(name) or (name == "open" and any(re.fullmatch("[wax][bt+]*", text) for text in texts)):
            self.written.update(text for text in texts if re.fullmatch(r"\S+\.\w{2,8}", text))
        return super().opaque(name, given, site)


def _as_glob(text: str, runner: str, tree: Tree) -> str:
    segments = normal(re.sub(f"[{UNKNOWN}{ELSEWHERE}{OUTPUT}]+", "*", text.replace("\\", "/").replace(GUESSED, "")))
    if segments[0] == ROOT:
        return "/".join(segments[1:])
    nearby = "/".join(normal("/".join([folder_of(runner), *segments])))
    if text.startswith("/"):
        return f"*/{segments[-1]}"
    return nearby if segments[0] == ".." or (segments[0] != "*" and tree.entry(nearby)) else "/".join(segments)
