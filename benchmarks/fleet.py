"""Times `rollout --status` on 100 small repositories, named by their paths and by URLs."""

import tempfile
from pathlib import Path

from harness import Command, cases, guarded, interleaved, row, sh, shown, started, write

COUNT = 100


def server(folder: Path) -> Path:
    """A bare repository with a set of 200 cases, 1,000 training records, the workflow, and five scored reads."""
    work = folder / "work"
    write(work, "train.jsonl", cases(1000))
    write(work, "score.json", '{"correct": 150, "n": 200}\n')
    guarded(work, 200)
    policy = (work / ".holdout-guard.yaml").read_text()
    write(work, ".holdout-guard.yaml", policy.replace("budget:", "training: [train.jsonl], budget:"))
    sh(work, "holdout-guard init --source https://example.com/tool.git@v1", "git commit -qnam Pin")
    for _ in range(5):
        sh(work, "holdout-guard run --reason release --release -- cat score.json", "git commit -qnam Read")
    sh(folder, "git clone -q --bare work server.git", "git -C server.git config uploadpack.allowFilter true")
    return folder / "server.git"


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        started("making repositories")
        first = server(folder)
        sh(folder, *(f"cp -R {first} r{number}.git" for number in range(COUNT)))
        places = {"paths": "", "`file://` URLs, which are cloned as a server's would be": f"file://{folder}/"}
        for label, prefix in places.items():
            names = " ".join(f"{prefix}r{number}.git" for number in range(COUNT))
            command = Command(folder, f"holdout-guard rollout {names} --status --html fleet.html")
            (timing,) = interleaved(command, rounds=3, warm_up=False)
            row(label, shown(timing), f"{timing.mebibytes:.0f} MiB")


if __name__ == "__main__":
    main()
