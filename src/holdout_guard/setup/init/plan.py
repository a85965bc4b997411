"""Works out every file that guarding a repository takes. `init` and `rollout` both write from this plan."""

import os
from collections.abc import Sequence
from functools import cached_property, partial

from holdout_guard.check.draft import Draft
from holdout_guard.content.formats import dvc
from holdout_guard.content.formats.dvc_outputs import DvcOutputs
from holdout_guard.content.formats.yaml_edit import Block
from holdout_guard.content.text import appended
from holdout_guard.core.errors import FormatError, Refused, UsageError
from holdout_guard.core.files import read_file, replace_file
from holdout_guard.core.finding import Finding
from holdout_guard.core.paths import PathSet, folder_of, is_junk_file, join
from holdout_guard.core.policy import BASELINE_FILE, POLICY_FILE, Budget, HeldOutSet, Policy
from holdout_guard.core.wording import listing, plural
from holdout_guard.git.repository import Repository
from holdout_guard.git.transaction import Transaction
from holdout_guard.github.workflows.faults import CHECK, Workflow
from holdout_guard.github.workflows.files import needs_newer_release, planned
from holdout_guard.github.workflows.other_ci import has_job, other_ci
from holdout_guard.ledger.attributes import missing_exceptions
from holdout_guard.ledger.freezing import Freezer, refuse_unstaged
from holdout_guard.ledger.ledger import Ledger
from holdout_guard.owners import ownership
from holdout_guard.owners.codeowners import LOCATIONS
from holdout_guard.policy.load import FREEZE_NAME, LOG_NAME, home_folder, valid_policy
from holdout_guard.record.freeze import parse_manifest
from holdout_guard.record.identity import SetIdentity
from holdout_guard.record.log import Log, entry_line
from holdout_guard.record.unnamed import data_outside_git
from holdout_guard.record.verify import locate
from holdout_guard.setup.init.likely_sets import Evidence, set_name
from holdout_guard.setup.init.options import InitOptions, check_options
from holdout_guard.setup.init.proposal import Ask, NoSet, Proposal
from holdout_guard.setup.init.splitting import Parts, write_split


class Plan:
    def __init__(
        self, repository: Repository, transaction: Transaction, options: InitOptions, ask: Ask | None = None
    ) -> None:
        repository.need_work_tree("init")
        check_options(options)
        self.repository, self.transaction, self.options = repository, transaction, options
        self.ask: Ask = ask or (lambda question, offered: offered)
        self.disk = repository.disk
        self.files: dict[str, bytes] = {}  # to be written and staged
        self.lines: list[str] = []  # for the user
        self.advice: list[str] = []  # about the workflow
        self.guessed: dict[str, Evidence] = {}  # the sets that nobody named
        self.adopted: list[Finding] = []
        self.broken: Workflow | None = None  # the workflow that this replaces
        self._committed = valid_policy(repository.head_tree) or Policy()
        self.had_policy = repository.head_tree.entry(POLICY_FILE) is not None
        self.tightened = False  # whether the baseline changed the policy
        self._added: list[str] = []
        self._parts: Parts | None = None  # of the table that was split
        self._keep_index()
        self.tree = repository.index_tree()
        self.draft = Draft(repository, self.tree, self._read(POLICY_FILE), self._read(BASELINE_FILE))
        self.proposal = Proposal(self.draft, self.ask)

    @property
    def policy(self) -> Policy:
        return self.draft.policy

    @cached_property
    def _dvc(self) -> DvcOutputs:
        """DVC leaves a new pointer for the user to stage, so the work tree is asked."""
        return DvcOutputs(self.repository.work_tree())

    def _read(self, path: str) -> bytes | None:
        raw = self.disk.read(path)
        return self.tree.read(path) if raw is None else raw

    def _keep_index(self) -> None:
        index = self.repository.index.path
        before = read_file(index)

        def restore() -> None:
            if read_file(index) != before:
                replace_file(index, before) if before is not None else os.unlink(index)

        self.transaction.on_rollback(restore)

    # --- The policy ---

    def find_sets(self) -> None:
        groups = self._given_or_guessed_sets()
        names = [self._add_set(paths) for paths, _ in groups]
        self.guessed = {name: evidence for name, (_, evidence) in zip(names, groups, strict=True) if evidence}
        touched = names or list(self.policy.sets)
        if self.options.name in self.policy.sets:
            touched = [self.options.name]
        if self.options.runners and len(touched) > 1:
            raise UsageError(f"--runner needs --name, to say whose runner it is: {', '.join(touched)}")
        for name in self._added:
            self._add_training(self.policy.sets[name])
        for held_out in list(self.policy.sets.values()):
            self._move_records_from_dvc(held_out)
        for held_out in (self.policy.sets[name] for name in self.new_sets()):
            self.draft.extend(("sets", held_out.name, "paths"), self._own_pointers(held_out))
        self._apply_baseline(touched)
        self._stage_new_data()
        for name in touched:
            self._add_people(self.policy.sets[name], is_new=name in self.new_sets())
        for held_out in (self.policy.sets[name] for name in self._added if not self.policy.sets[name].results):
            self.draft.extend(("sets", held_out.name, "results"), self.proposal.results(held_out))
        for pool in self.policy.pools.values():
            self.draft.extend(("pools", pool.name, "owners"), [] if pool.owners else self.options.owners)

    def _apply_baseline(self, names: Sequence[str]) -> None:
        """Also writes out a new set's default budget, so that it is easy to find and change."""
        before, baseline = self.draft.content, self.options.baseline
        if baseline:
            for name in (name for name in names if self.options.owners and not self.policy.sets[name].owners):
                self.draft.extend(("sets", name, "owners"), self.options.owners)
            baseline.apply(self.draft, self.new_sets())
        self.tightened = self.draft.content != before
        for name in self._added if not (baseline and "budget" in baseline.defaults) else ():
            self.draft.put(("sets", name, "budget"), {"reads": Budget().reads, "per": Budget().per})

    def new_sets(self) -> list[str]:
        head, sets = self.repository.head_tree, self.policy.sets.values()
        find = partial(SetIdentity.find_in, policy=self._committed, tree=head, taken=self.policy.records)
        return [held_out.name for held_out in sets if not find(SetIdentity.of(held_out, self._read))]

    def _given_or_guessed_sets(self) -> Sequence[tuple[list[str], Evidence | None]]:
        options, policy = self.options, self.policy
        if options.split:
            self._parts = Parts(*(self._dvc.outside(options.split.output(side)) for side in ("train", "holdout")))
            self.lines += write_split(self.repository, self.transaction, options.split, self._parts)
            self.tree = self.draft.tree = self.repository.index_tree()
            return [([self._parts.holdout], None)]
        if options.paths or policy.sets or policy.pools or policy.banned:
            return [(list(options.paths), None)] if options.paths else []
        groups = self.proposal.sets(as_one=bool(options.name))
        if not groups and not (options.baseline and options.baseline.needs_no_set):
            raise NoSet(self.proposal.others)
        return groups

    def _add_training(self, held_out: HeldOutSet) -> None:
        keys, split = ("sets", held_out.name), self.options.split
        training = [self._parts.train] if self._parts else self.proposal.training(held_out)
        self.draft.extend((*keys, "training"), training)
        if split:
            self.draft.extend((*keys, "drawn_from"), [split.table])
        if split and split.by:
            self.draft.put((*keys, "cases", "key"), split.by)

    def _add_set(self, patterns: list[str]) -> str:
        paths = [self._as_pattern(pattern) for pattern in patterns]
        for held_out in self.policy.sets.values():
            missing = [path for path in paths if path.rstrip("/") not in held_out.paths]
            if not missing:
                return held_out.name
            if held_out.name == self.options.name:
                raise UsageError(
                    f'the set "{held_out.name}" exists: add {listing(missing)} to its paths in {POLICY_FILE}'
                )
        name = self.options.name or set_name(paths[0], self.policy.sets)
        values = Block(paths=paths, **self._records(name, home_folder(paths[0], self.tree)))
        self.draft.put(("sets", name), values)
        self._added.append(name)
        return name

    def _as_pattern(self, pattern: str) -> str:
        if self.tree.entry(pattern.rstrip("/")):
            return pattern.rstrip("/")
        is_folder = os.path.isdir(self.repository.path(pattern)) or self.tree.under(pattern.rstrip("/"))
        return f"{pattern.rstrip('/')}/" if is_folder else pattern

    def _records(self, name: str, home: str) -> dict[str, str]:
        """A log or freeze that is already in the set's folder, or above it, is taken over."""
        folders = ["/".join(home.split("/")[:depth]) for depth in range(home.count("/") + 1, -1, -1)]
        chosen = {}
        for key, file in (("log", LOG_NAME), ("freeze", FREEZE_NAME)):
            free = [path for folder in folders if (path := join(folder, file)) not in self.policy.records]
            default = join(home, file)
            unused = default if default in free else join(home, f"{name}.{file}")
            path = next((path for path in free if self._read(path) is not None), unused)
            if path != default:
                chosen[key] = path
        return chosen

    def _move_records_from_dvc(self, held_out: HeldOutSet) -> None:
        """A log or a freeze goes beside a folder that DVC owns, whether it is yet to be written or lies in there."""
        for key, old in (("log", held_out.log), ("freeze", held_out.freeze)):
            new = self._dvc.outside(old)
            if new == old:
                continue
            if new in self.policy.records or self._read(new) is not None:
                new = join(folder_of(new), f"{held_out.name}.{new.rpartition('/')[2]}")
            if self._read(new) is not None:
                raise UsageError(
                    f"{old} must leave DVC's folder, and {new} exists: move it, and set `{key}` in the policy"
                )
            self.draft.put(("sets", held_out.name, key), new)
            if self.tree.entry(old):
                self.transaction.write(self.disk.writable_path(new), self._read(old) or b"")
                self.transaction.remove(self.disk.writable_path(old))
                self.repository.index.stage([old, new])
                self.tree = self.draft.tree = self.repository.index_tree()
                self.lines.append(f"Moved {old} to {new}, since DVC owns that folder.")

    def _own_pointers(self, held_out: HeldOutSet) -> list[str]:
        """DVC's pointers that stand for nothing but the set. One for more would break the freeze for no reason."""
        names = {name for root in held_out.paths.roots for name in root.split("/") if name}
        pointers = {path: outputs for name in names for path, outputs in self._dvc.pointers(name).items()}

        def is_own(path: str) -> bool:
            if all(output in held_out.paths for output in pointers[path]):
                return True
            if not all(file in held_out.paths for file in self.disk.walk(PathSet(pointers[path]))):
                return False
            # The rest may only be absent here, unless these files have the pointer's hash.
            return all(same for _, same in dvc.agreement(self.disk, path, self._read(path) or b"", PathSet([""])))

        return [path for path in sorted(pointers) if path not in held_out.paths and is_own(path)]

    def _stage_new_data(self) -> None:
        """A set that was never added is added now, since a freeze hashes what is staged."""
        new = [self.policy.sets[name] for name in self.new_sets()]
        wanted = PathSet(path for held_out in new for path in (*held_out.paths, *held_out.system))
        untracked = self.repository.index.untracked(*wanted.roots)
        if files := [p for p in untracked if p in wanted and not is_junk_file(p) and p not in self.policy.records]:
            self.repository.index.stage(path.rstrip("/") for path in files)
            self.tree = self.draft.tree = self.repository.index_tree()
            self.lines.append(f"Staged {plural(len(files), 'file')} of the set that git did not hold: {listing(files)}")

    def _add_people(self, held_out: HeldOutSet, *, is_new: bool) -> None:
        runners, owners = list(self.options.runners), list(self.options.owners)
        if is_new and not runners and not held_out.runners:
            runners = self.proposal.runners(held_out)
        if is_new and not owners and not held_out.owners:
            owners = self.ask("Who must approve changes to it (@user, @org/team; none for a solo project)?", [])
            check_options(InitOptions(owners=owners))
        if held_out.owners and self.options.keeps_owners:
            owners = []
        known = {owner.lower() for owner in held_out.owners}
        self.draft.extend(("sets", held_out.name, "runners"), [r for r in runners if r not in held_out.runners])
        self.draft.extend(("sets", held_out.name, "owners"), [o for o in owners if o.lower() not in known])

    # --- The other files ---

    def complete(self, *, adopt_all: bool = False, broken: Workflow | None = None) -> None:
        """Freeze what was never frozen, adopt the findings of sets and bans that are new, and add owners.

        A `broken` workflow is replaced.
        """
        self.broken = broken
        self._keep_records_plain()
        for name in list(self.policy.sets):
            self._freeze(name)
        old_bans = [ban[:3] for ban in self._committed.banned]
        bans = [number for number, ban in enumerate(self.policy.banned) if adopt_all or ban[:3] not in old_bans]
        self.adopted = self.draft.adopt_findings(list(self.policy.sets) if adopt_all else self.new_sets(), bans)
        self._write_blocks()
        self.files[POLICY_FILE] = self.draft.content
        if self.draft.baseline is not None:
            self.files[BASELINE_FILE] = self.draft.baseline
            self._keep_records_plain()
        source, has_owners = self.options.source, bool(self.policy.owner_groups)
        updates = self.options.updates_workflow or bool(source)
        flows, self.advice = planned(
            self.tree, self._read, source, has_owners=has_owners, updates=updates, broken=broken
        )
        self.files |= flows
        if (service := other_ci(self.repository)) and not has_job(service, self.tree):
            self.advice = [f"Warning: {service.title} runs no GitHub workflow. To guard its CI, {service.advice}."]
        if not source:
            self.advice += needs_newer_release(self._read(CHECK), self._committed, self.policy)
        path = next((path for path in LOCATIONS if self._read(path) is not None), None)
        raw = (self._read(path) if path else None) or b""
        live = [s for s in self.policy.sets.values() if not Ledger(self.repository, self.policy, s).log().ended]
        content = ownership.owned(
            self.policy, live, self.tree, path, raw, [*flows, *self.files.keys() & {BASELINE_FILE}]
        )
        if content and (content != raw or not self.tree.entry(path or "")):
            self.files[path or LOCATIONS[0]] = content

    def _keep_records_plain(self) -> None:
        """This is staged before any freeze, since the attributes may lie in a set's folder."""
        for path, lines in missing_exceptions(self.repository, self.policy, self.tree).items():
            self.transaction.write(self.disk.writable_path(path), appended(self._read(path) or b"", lines))
            self.repository.index.stage([path])
            self.tree = self.draft.tree = self.repository.index_tree()
            self.lines.append(f"Changed and staged {path}, so that the log and the freeze stay plain text in git.")

    def _freeze(self, name: str) -> None:
        ledger = Ledger(self.repository, self.policy, self.policy.sets[name])
        held_out, log = ledger.held_out, ledger.log()
        existing = ledger.stored(held_out.freeze)
        if log.ended or log.last_freeze or (existing is not None and name not in self.new_sets()):
            # An interrupted run may have written these without staging them.
            for path in (held_out.log, held_out.freeze):
                if not self.tree.entry(path) and (raw := self.disk.read(path)) is not None:
                    self.files[path] = raw
            return
        refuse_unstaged(ledger, PathSet([*held_out.paths, *held_out.system]))
        freezer, prepared = Freezer(ledger, self.tree), None
        if not freezer.data and not data_outside_git(self.policy, held_out, self.tree, self.disk):
            raise UsageError(f"no file matches {', '.join(held_out.paths)}: give paths as they are from this folder")
        if existing is not None:
            try:
                prepared = freezer.adopted(existing, "first freeze")
                self._list_system(held_out, existing)
            except (Refused, FormatError) as error:
                self.lines.append(f"Left {held_out.freeze} alone, and wrote a freeze of its own: {error}")
                own = join(home_folder(held_out.paths.patterns[0], self.tree), f"{name}.{FREEZE_NAME}")
                self.draft.put(("sets", name, "freeze"), self._dvc.outside(own))
                ledger = Ledger(self.repository, self.policy, self.policy.sets[name])
                freezer = Freezer(ledger, self.tree)
        prepared = prepared or freezer.fresh("first freeze", {})
        self.files[ledger.held_out.freeze] = prepared.content
        self.files[held_out.log] = appended(ledger.raw(), [entry_line(prepared.entry)])
        self.lines += prepared.lines
        if log.lines:
            self.lines.append(f"Adopted {held_out.log}, with {plural(len(log.events('read')), 'read')}.")

    def _write_blocks(self) -> None:
        for held_out in self.policy.sets.values():
            log = Log.parse(self.files.get(held_out.log) or self._read(held_out.log))
            for path in held_out.quoted_in:
                raw = self.files.get(path) or self._read(path) or b""
                disclosure = Ledger(self.repository, self.policy, held_out).disclosure(log)
                if (content := disclosure.written_into(raw, path)) != raw:
                    self.files[path] = content

    def _list_system(self, held_out: HeldOutSet, manifest: bytes) -> None:
        """Adds the adopted freeze's other files to `system`, so that the next freeze keeps them."""
        listed = locate(parse_manifest(manifest, held_out.freeze), held_out.freeze, self.tree, prefer_folder=False)
        others = [f.path for f in listed if f.path not in held_out.paths and f.path not in held_out.system]
        self.draft.extend(("sets", held_out.name, "system"), [path for path in others if self.tree.entry(path)])

    def write(self) -> list[str]:
        """Returns the paths that this changed. The policy goes first and logs last, so that a rerun can finish."""
        logs = {held_out.log for held_out in self.policy.sets.values()}
        for path in sorted(self.files, key=lambda path: (path != POLICY_FILE, path in logs)):
            self.transaction.write(self.disk.writable_path(path), self.files[path])
        self.repository.index.stage(self.files)
        staged = self.repository.index_tree()
        return sorted(path for path in self.files if staged.entry(path) != self.tree.entry(path))
