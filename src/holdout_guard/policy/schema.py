"""What a policy may say. `python -m holdout_guard.policy.schema` prints it as JSON Schema."""

from typing import Any

from holdout_guard.core.policy import OWNER_PATTERN
from holdout_guard.policy.shapes import (
    Choice,
    FieldOrFalse,
    FixedKeys,
    ListOf,
    MapOf,
    NodeShape,
    OneOrMore,
    PositiveNumber,
    PublicKey,
    Regex,
    RegexWithGroup,
    RepositoryPath,
    SingleValue,
    SomeText,
    TrueOrFalse,
    Version,
    WholeNumber,
)

NAME_PATTERN = r"[A-Za-z0-9_][A-Za-z0-9_.-]*"
PERIODS = ("week", "month", "quarter", "year", "ever")

_NAME = SomeText(NAME_PATTERN, "made of letters, digits, '_', '.' and '-'")
_PATHS = ListOf(RepositoryPath())
_SOME_PATHS = ListOf(RepositoryPath(), least=1)
_FILE = RepositoryPath(one_file=True)
_OWNERS = ListOf(SomeText(OWNER_PATTERN, '"@user", "@org/team" or an e-mail address'))

_WAIVER: dict[str, tuple[NodeShape, str]] = {
    "path": (RepositoryPath(), "The file, folder or glob that is waived."),
    "reason": (SomeText(), "Why."),
    "lines": (ListOf(SingleValue()), "Fingerprints of the only lines that are waived."),
}
_HARMLESS = (TrueOrFalse(), "A person's word that the finding is wrong or does no harm, or that the program is sound.")
_WAIVERS = ListOf(FixedKeys(_WAIVER, required=("path", "reason")))
_SET_WAIVERS = ListOf(FixedKeys({**_WAIVER, "harmless": _HARMLESS}, required=("path", "reason")))

_SUPPORT: dict[str, tuple[NodeShape, str]] = {
    "label": (SomeText(), "The field that holds a case's class, or a list of classes."),
    "classes": (ListOf(SingleValue()), "The classes that must be present."),
    "min_support": (WholeNumber(), "The fewest cases that a class may have."),
}

_VIEW = FixedKeys(
    {
        "where": (MapOf(SomeText(), OneOrMore(SingleValue(), least=1)), "The values that a case must have."),
        "files": (OneOrMore(RepositoryPath()), "The view's own files."),
        **_SUPPORT,
    }
)

SET_FIELDS: dict[str, tuple[NodeShape, str]] = {
    "paths": (_SOME_PATHS, "The set's folders, files or globs, from the root."),
    "defined_in": (_SOME_PATHS, "In place of `paths`, where no file holds the set: the code that makes or loads it."),
    "runners": (_PATHS, "The only code that may name the set."),
    "owners": (_OWNERS, "Who approves changes. None: a solo project."),
    "log": (_FILE, "The append-only record. Default: READS.log in the first path's folder, or in holdout/NAME/."),
    "freeze": (_FILE, "The manifest of hashes. Default: FREEZE.json in that same folder."),
    "system": (_PATHS, "The system under test, frozen along with the data."),
    "names": (ListOf(SomeText()), "Further symbols that mean this set."),
    "match": (Choice("code", "words"), "With `words`, any mention outside prose files is a reference."),
    "allow": (_SET_WAIVERS, "Waivers of the reference, leak and copy rules."),
    "budget": (
        FixedKeys(
            {
                "reads": (WholeNumber(), "Reads in each period. Default: 20."),
                "per": (Choice(*PERIODS), "The period, in UTC. Default: quarter."),
                "reserve": (WholeNumber(), "How many of those reads are kept for releases."),
                "shared": (TrueOrFalse(), "Every read is first pushed to the remote, as with --push."),
            }
        ),
        "How often the set may be read.",
    ),
    "once": (TrueOrFalse(), "A locked set: each read after the first needs --rerun-reason."),
    "metric": (SomeText(), "The figure that is the score, where a result has several, such as acc or TASK/acc."),
    "reveal": (Choice("all", "score"), "With `score`, a run shows its figures and withholds its output and files."),
    "hidden": (TrueOrFalse(), "Every clone keeps the data out of its work tree, except during a read."),
    "encrypted": (
        FixedKeys({"recipients": (ListOf(PublicKey(), least=1), "Whose keys open it.")}, ("recipients",)),
        "Each file of cases is stored as FILE.age. `holdout-guard encrypt` sets this.",
    ),
    "thresholdout": (
        FixedKeys(
            {"tolerance": (PositiveNumber(), "The gap from the dev score that is worth a read.")}, ("tolerance",)
        ),
        "Answer through Thresholdout, not with the true score.",
    ),
    "cases": (
        FixedKeys(
            {
                "text": (SomeText(), "The field that holds a case's text."),
                "key": (
                    FieldOrFalse(),
                    "The field, such as a patient's id, whose values no training file may have. "
                    "With false, no entity has to stay on one side.",
                ),
                "key_in_name": (
                    RegexWithGroup(),
                    "For a set of files: a regular expression whose first group takes the key from a file's name.",
                ),
                "time": (
                    FieldOrFalse(),
                    "The field by which every training row must be earlier than the set's first. "
                    "With false, the order in time does not matter.",
                ),
                "count": (WholeNumber(least=1), "How many cases there are, where the tool cannot count them."),
                **_SUPPORT,
                "views": (MapOf(SomeText(), _VIEW), "Subsets that are scored apart."),
            }
        ),
        "What a case looks like.",
    ),
    "training": (_PATHS, "What the system learns from. It is searched for copies wherever it is stored."),
    "drawn_from": (
        _PATHS,
        "The tables that the set was split from. They may hold its cases, and code may not use them.",
    ),
    "results": (_PATHS, "Where runs write. These files may name the set and quote its cases."),
    "quoted_in": (ListOf(_FILE), "Documents that carry the disclosure block."),
}

_PROMPTS = FixedKeys(
    {
        "paths": (_SOME_PATHS, "The prompt tables."),
        "time": (SomeText(), "The field that says when a row happened."),
        "cut": (SomeText(), "The field that says where the prompt must end."),
        "target": (Regex(), "A regular expression for what no prompt may show."),
    },
    required=("paths",),
)

_POOL = FixedKeys(
    {
        "members": (MapOf(SomeText(), OneOrMore(RepositoryPath(), least=1), least=2), "Each pool's tables."),
        "key": (SomeText(), "The field that identifies an example."),
        "owners": (_OWNERS, "Who approves changes to the members and the policy."),
        "prompts": (_PROMPTS, "Prompts that must stop before the event."),
    },
    required=("members", "key"),
)

BANNED = ListOf(
    FixedKeys(
        {
            "pattern": (Regex(), "A regular expression that no line of code may match."),
            "preset": (Choice("no-holdout"), "A ready list of patterns, in place of `pattern`."),
            "paths": (ListOf(RepositoryPath(root_allowed=True), least=1), "Where. Default: everywhere."),
            "reason": (SomeText(), "Why, as told to whoever is blocked. Needed with `pattern`."),
            "allow": (_WAIVERS, "Waivers of this ban."),
        }
    )
)

VERSION = (Version(), "The format's version.")

POLICY = FixedKeys(
    {
        "version": VERSION,
        "sets": (MapOf(_NAME, FixedKeys(SET_FIELDS, one_of=("paths", "defined_in"))), "The held-out sets, by name."),
        "pools": (MapOf(_NAME, _POOL), "Evaluations with no hold-out, by name."),
        "banned": (BANNED, "Practices that code may not contain."),
    },
    required=("version",),
)


_OF_ONE_SET = ("paths", "defined_in", "log", "freeze", "encrypted")
_DEFAULTS = FixedKeys({key: field for key, field in SET_FIELDS.items() if key not in _OF_ONE_SET})
BASELINE = FixedKeys(
    {"version": VERSION, "defaults": (_DEFAULTS, "Keys of every set."), "banned": POLICY.fields["banned"]},
    required=("version",),
)


def json_schema() -> dict[str, Any]:
    draft = "https://json-schema.org/draft/2020-12/schema"
    return {"$schema": draft, "title": "holdout-guard policy", **POLICY.schema()}


if __name__ == "__main__":
    import json

    print(json.dumps(json_schema(), indent=2))
