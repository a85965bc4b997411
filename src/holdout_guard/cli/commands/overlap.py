"""Search files or folders for a set's cases: training data, a crawl, or anything else on disk.

The files may lie outside the repository, be compressed, and be far larger than memory. It gives numbers of
cases and records and never their text, so it is not a read. It exits 1 if it finds anything, and otherwise 3
if something could not be searched.
"""

import json
import os
import sys
from argparse import ArgumentParser, Namespace

from holdout_guard.cases.set_reader import SetReader
from holdout_guard.cli.arguments import add_format
from holdout_guard.cli.opening import open_repository
from holdout_guard.cli.output.overlap import as_json, as_text
from holdout_guard.cli.output.terminal import progress_bar, say
from holdout_guard.content.gaps import Gap
from holdout_guard.core.errors import CannotCheck, UsageError
from holdout_guard.core.keys import HOW_TO_GIVE
from holdout_guard.ledger.opening import choose_set, working_policy
from holdout_guard.overlap.cleaning import Cleaner
from holdout_guard.overlap.corpus import find_inputs
from holdout_guard.overlap.survey import Survey

DEFAULT_MODEL = "sentence-transformers/all-MiniLM-L6-v2"


def configure(parser: ArgumentParser) -> None:
    parser.usage = "%(prog)s [SET] PATH... [--similar] [--model NAME_OR_FOLDER] [--clean FOLDER] [--format {text,json}]"
    about = "files or folders; first the set's name, if the policy has several"
    parser.add_argument("paths", nargs="+", metavar="PATH", help=about)
    parser.add_argument("--similar", action="store_true", help="also find rephrasings; needs the `similar` extra")
    about = f"the embedding model for --similar, on the Hugging Face hub or in a folder; default: {DEFAULT_MODEL}"
    parser.add_argument("--model", metavar="NAME_OR_FOLDER", help=about)
    parser.add_argument("--clean", metavar="FOLDER", help="write each input there, less the records found")
    add_format(parser)


def run(arguments: Namespace) -> int:
    if arguments.model and not arguments.similar:
        raise UsageError("--model names the model for --similar, so give that too")
    with open_repository() as repository:
        repository.need_work_tree("overlap")
        policy, paths = working_policy(repository), list(arguments.paths)
        is_named = paths[0] in policy.sets and (paths[1:] or not os.path.exists(paths[0]))
        held_out = choose_set(policy, paths.pop(0) if is_named else None)
        if not paths:
            raise UsageError(f"say which files or folders to search: holdout-guard overlap {held_out.name} PATH...")

        def in_repository(path: str) -> str | None:
            real = os.path.realpath(path)
            return (
                real[len(repository.root) + 1 :].replace(os.sep, "/")
                if real.startswith(repository.root + os.sep)
                else None
            )

        reader = SetReader(policy, held_out, repository.work_tree(), repository.disk, survey=True)
        if reader.shut:
            raise CannotCheck(f'"{held_out.name}" is encrypted, and {reader.shut.cause}: {HOW_TO_GIVE}')
        gaps: list[Gap] = []
        survey = Survey(reader, find_inputs(paths, gaps), in_repository)
        if not len(reader.index):
            cause = "; ".join(map(str, reader.index.gaps[:3])) or f"nothing matches {', '.join(held_out.paths)}"
            raise CannotCheck(f'no case of "{held_out.name}" could be read: {cause}')
        if not survey.inputs and not gaps:
            raise CannotCheck(f"there is no file to search in {', '.join(paths)}, other than the set's own")
        cleaner = Cleaner(arguments.clean, survey.inputs, paths) if arguments.clean else None
        rephrasings = None
        if arguments.similar:
            from holdout_guard.overlap.embedding import Embedder
            from holdout_guard.overlap.similar import Rephrasings

            rephrasings = Rephrasings(reader, Embedder(arguments.model or DEFAULT_MODEL))
        survey.gaps += gaps
        with progress_bar("Searching", unit="MB") as progress:
            survey.run(lambda done, total: progress(done // 10**6, total // 10**6), rephrasings)
        written = cleaner.write(survey) if cleaner else None
    report = as_json(survey, written)
    print(json.dumps(report, indent=2)) if arguments.format == "json" else say(*as_text(report, arguments.clean))
    say(*(f"Warning: {warning}" for warning in (cleaner.warnings if cleaner else ())), stream=sys.stderr)
    return 1 if report["found"] else 3 if report["unchecked"] else 0
