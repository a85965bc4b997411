"""Keeps the log, the freeze and the policy out of LFS and git-crypt, where no check could read them."""

from holdout_guard.core.paths import folder_of, join
from holdout_guard.core.policy import BASELINE_FILE, Policy
from holdout_guard.core.tree import Tree
from holdout_guard.git.patterns import portable_attribute_pattern
from holdout_guard.git.repository import Repository


def missing_exceptions(repository: Repository, policy: Policy, tree: Tree) -> dict[str, list[str]]:
    """Returns the lines to add, by `.gitattributes` file. The one nearest to a file has the last word on it."""
    has_baseline = any(not waiver.line for waiver in policy.waivers)
    records = policy.records if has_baseline else policy.records - {BASELINE_FILE}
    lines: dict[str, list[str]] = {}
    for path, filter_name in sorted(repository.index.attribute("filter", records).items()):
        if filter_name == "lfs" or filter_name.startswith("git-crypt"):
            folder = _nearest_folder_with_attributes(path, tree)
            pattern = portable_attribute_pattern(path.removeprefix(f"{folder}/"))
            lines.setdefault(join(folder, ".gitattributes"), []).append(f"{pattern} !filter !diff !merge !text")
    return lines


def _nearest_folder_with_attributes(path: str, tree: Tree) -> str:
    folder = folder_of(path)
    while folder and not tree.entry(join(folder, ".gitattributes")):
        folder = folder_of(folder)
    return folder
