"""Pull requests that change base, merge queues, and GitHub's answers just after a merge."""

import pytest
from forge import REPO, ZEROS
from sandbox import CODEOWNERS, LOG, PEEK, POLICY, RUNNER

UNAPPROVED = [("approval", RUNNER)]


def commit_on(repo, branch, start, path, line, subject="change"):
    repo.git("checkout", "-qB", branch, start)
    repo.append(path, line)
    return repo.save(subject)


def merge_for_testing(repo, actions, into, pull, **more):
    repo.git("checkout", "-q", "--detach", into)
    repo.git("merge", "-q", "--no-ff", "topic", "-m", "Test merge")
    actions.event("pull_request", "refs/pull/7/merge", action="edited", pull_request=pull, **more)


@pytest.mark.parametrize("changes", [{"base": {"ref": {"from": "staging"}}}, {"title": {"from": "Old"}}])
def test_a_retargeted_pull_request_answers_for_all_that_its_new_base_lacks(repo, actions, changes):
    """A later edit of the title still comes with the old test merge."""
    commit_on(repo, "staging", "main", RUNNER, "# unreviewed")
    commit_on(repo, "topic", "staging", "README.md", "More.")
    merge_for_testing(repo, actions, "staging", actions.pull("contributor"), changes=changes)
    assert actions.ci().errors == UNAPPROVED
    actions.review("eval-owner")
    assert actions.ci().clean


def test_a_pull_request_moved_onto_a_later_branch_is_judged_by_that_ones_owners(repo, actions):
    repo.git("checkout", "-qb", "staging")
    for path in (POLICY, CODEOWNERS):
        repo.replace(path, "@eval-owner", "@successor")
    repo.save()
    commit_on(repo, "topic", "staging", RUNNER, "# changed")
    pull = actions.pull("eval-owner")
    pull["base"]["ref"] = "staging"
    merge_for_testing(repo, actions, "main", pull)
    assert actions.ci().errors == UNAPPROVED


def entry(number, base):
    return f"gh-readonly-queue/main/pr-{number}-{base}"


def enqueue(repo, actions, base):
    """Pull request 7 is the queue's last entry."""
    actions.pull("contributor")
    ref = f"refs/heads/{entry(7, base)}"
    group = {
        "base_sha": base,
        "head_sha": repo.git("rev-parse", "HEAD"),
        "base_ref": "refs/heads/main",
        "head_ref": ref,
    }
    actions.event("merge_group", ref, action="checks_requested", merge_group=group)


def other_pull(actions, author, head, **more):
    ends = {"base": {"ref": "main"}, "head": {"sha": head}}
    actions.forge.routes[f"{REPO}/pulls/6"] = {"number": 6, "user": {"login": author}, **ends, **more}
    reviews = actions.forge.routes[f"{REPO}/pulls/6/reviews"] = []
    return reviews


def test_a_subject_in_the_last_entry_borrows_no_approval(repo, actions):
    other_pull(actions, "eval-owner", commit_on(repo, "topic", "main", RUNNER, "# changed", "Print (#6)"))
    commit_on(repo, "topic", "topic", "README.md", "More.")
    enqueue(repo, actions, repo.git("rev-parse", "main"))
    assert actions.ci().errors == UNAPPROVED


def test_an_earlier_entrys_fault_is_an_error_until_it_is_on_the_branch(repo, actions):
    base = commit_on(repo, "earlier", "main", "evals/iterate.py", PEEK, "Tune (#6)")
    commit_on(repo, "topic", base, "README.md", "More.")
    enqueue(repo, actions, base)
    assert actions.ci().errors == [("reference", "evals/iterate.py")]
    repo.git("push", "-q", "origin", "earlier:main")
    assert (actions.ci().code, actions.ci().warnings) == (0, [("reference", "evals/iterate.py")])


@pytest.mark.parametrize("known_by", ["subject", "branch"])
def test_an_earlier_entry_needs_its_own_approval(repo, actions, known_by):
    proposed = commit_on(repo, "proposed", "main", RUNNER, "# changed")
    base = commit_on(repo, "earlier", "main", RUNNER, "# changed", "Print (#6)" if known_by == "subject" else "Print")
    if known_by == "branch":
        base = commit_on(repo, "earlier", base, "README.md", "A second commit.")
        repo.git("push", "-q", "origin", f"HEAD:refs/heads/{entry(6, repo.git('rev-parse', 'main'))}")
    commit_on(repo, "topic", base, "README.md", "More.")
    reviews = other_pull(actions, "colleague", proposed)
    enqueue(repo, actions, base)
    actions.review("eval-owner")
    assert actions.ci().errors == UNAPPROVED
    reviews.append({"user": {"login": "eval-owner"}, "state": "APPROVED", "commit_id": proposed})
    assert actions.ci().clean


@pytest.mark.parametrize(
    ("line", "more"), [("# another change", {}), ("# changed", {"merged_at": "2020-01-01T00:00:00Z"})]
)
def test_a_subject_in_an_earlier_entry_borrows_no_approval(repo, actions, line, more):
    other_pull(actions, "eval-owner", commit_on(repo, "owners", "main", RUNNER, line), **more)
    base = commit_on(repo, "earlier", "main", RUNNER, "# changed", "Print (#6)")
    commit_on(repo, "topic", base, "README.md", "More.")
    enqueue(repo, actions, base)
    assert actions.ci().errors == UNAPPROVED


@pytest.mark.parametrize(("branch", "errors"), [(entry(7, "abc"), []), ("topic", [("log", LOG)])])
def test_the_push_to_a_queues_own_branch_may_hold_a_squash(repo, actions, branch, errors):
    repo.git("checkout", "-qb", branch)
    *older, last = repo.lines(LOG)
    repo.write(LOG, *older, "2020-02-20 on the topic branch", last)
    repo.save()
    actions.pushed("github-merge-queue[bot]", ZEROS)
    assert actions.ci().errors == errors


@pytest.mark.parametrize(("subject", "empty_answers", "waits"), [("Print", 3, 3), ("Print (#7)", 99, 0)])
def test_an_approved_merge_passes_while_github_lags(repo, actions, subject, empty_answers, waits):
    before = repo.git("rev-parse", "main")
    commit_on(repo, "topic", "main", RUNNER, "# changed")
    merge = commit_on(repo, "main", "main", RUNNER, "# changed", subject)
    actions.review("eval-owner")
    actions.merged(merge)
    actions.forge.faults[f"{REPO}/commits/{merge}/pulls"] = [(200, {}, b"[]")] * empty_answers
    actions.pushed("contributor", before)
    assert (actions.ci().clean, len(actions.forge.pauses)) == (True, waits)


def test_a_direct_push_cannot_name_a_merged_pull_request_and_is_waited_for_once(repo, actions):
    before = repo.git("rev-parse", "main")
    repo.git("branch", "topic")
    actions.merged(before, author="eval-owner")
    for number in range(3):
        commit_on(repo, "main", "main", RUNNER, f"# {number}", "Print (#7)")
    actions.pushed("contributor", before)
    assert (actions.ci().errors, sum(actions.forge.pauses)) == (UNAPPROVED, 15.5)


STACK = {"base": {"ref": "main"}}


def test_an_upper_layer_ahead_in_the_queue_is_a_pull_request_of_the_stacks_base(repo, actions):
    upper = commit_on(repo, "upper", "main", RUNNER, "# changed", "Print (#6)")
    commit_on(repo, "topic", upper, "README.md", "More.")
    reviews = other_pull(actions, "colleague", upper, base={"ref": "lower"}, stack=STACK)
    enqueue(repo, actions, upper)
    assert actions.ci().errors == UNAPPROVED
    reviews.append({"user": {"login": "eval-owner"}, "state": "APPROVED", "commit_id": upper})
    assert actions.ci().clean


def test_an_upper_layer_is_under_the_rules_of_the_stacks_base(repo, actions):
    for path in (POLICY, CODEOWNERS):
        repo.replace(path, "@eval-owner", "@acme/evals")
    repo.publish()
    commit_on(repo, "lower", "main", "README.md", "More.")
    commit_on(repo, "topic", "lower", RUNNER, "# changed")
    repo.git("push", "-q", "origin", "lower")
    actions.review("teammate")
    rule = {"type": "pull_request", "parameters": {"require_code_owner_review": True}}
    actions.forge.routes |= {f"{REPO}/rules/branches/main": [rule], f"{REPO}/rules/branches/lower": []}
    pull = actions.pull("contributor", "lower", stack=STACK)
    pull["base"]["ref"] = "lower"
    merge_for_testing(repo, actions, "lower", pull)
    assert actions.ci().code == 0


def test_each_layer_that_one_merge_brings_in_has_its_own_reviews(repo, actions):
    before = repo.git("rev-parse", "main")
    lower = commit_on(repo, "lower", "main", RUNNER, "# changed")
    commit_on(repo, "topic", lower, "README.md", "More.")
    repo.git("checkout", "-q", "main")
    repo.git("merge", "-q", "--no-ff", "topic", "-m", "Merge the stack")
    actions.merged(repo.git("rev-parse", "topic"), repo.git("rev-parse", "HEAD"))
    actions.forge.routes[f"{REPO}/pulls/7"] |= {"base": {"ref": "lower"}, "stack": STACK}
    reviews = other_pull(actions, "colleague", lower, stack=STACK, merged_at="2026-01-01T00:00:00Z")
    actions.forge.routes[f"{REPO}/commits/{lower}/pulls"] = [actions.forge.routes[f"{REPO}/pulls/6"]]
    actions.pushed("contributor", before)
    assert actions.ci().errors == UNAPPROVED
    reviews.append({"user": {"login": "eval-owner"}, "state": "APPROVED", "commit_id": lower})
    assert actions.ci().clean
