"""Fuzzes one parser with atheris: python fuzz/run.py TARGET [LIBFUZZER OPTIONS...]"""

import sys
import tempfile
from functools import partial
from importlib import import_module
from pathlib import Path
from pkgutil import walk_packages

import atheris

PACKAGES = (
    "content",
    "policy",
    "record",
    "owners",
    "cases",
    "references",
    "flow",
    "runner",
    "agents",
    "github.workflows",
)

with atheris.instrument_imports(include=["holdout_guard"]):
    for package in (import_module(f"holdout_guard.{name}") for name in PACKAGES):
        for module in walk_packages(package.__path__, f"{package.__name__}."):
            import_module(module.name)
    from targets import SEEDS, TARGETS, attempt

if sys.argv[1:] == ["--list"]:
    print(*TARGETS)
    sys.exit()
if len(sys.argv) < 2 or sys.argv[1] not in TARGETS:
    sys.exit(f"{__doc__}\nTargets: {', '.join(TARGETS)}")
target = TARGETS[sys.argv[1]]
corpus = Path(tempfile.mkdtemp(prefix="holdout-guard-fuzz-"))
for number, seed in enumerate(SEEDS[target]):
    (corpus / str(number)).write_bytes(seed)
limits = ["-max_total_time=60", "-timeout=5", "-rss_limit_mb=1024", f"-artifact_prefix={corpus}/"]
atheris.Setup([sys.argv[0], *limits, *sys.argv[2:], str(corpus)], partial(attempt, target))
atheris.Fuzz()
