from sandbox import POLICY

BANNED = [
    "a, b = train_test_split(rows)",
    "model.fit(x, validation_split=0.2)",
    "verdict = precision_score(y, p)",
    "memorization_gap = own - other",
    "leadTime = event - fired",
    "generate(eos_token_id=tokenizer.eos_token_id)",
    "if token == tokenizer.eos_token_id: break",
    "generate(ignore_eos=False)",
    'assert metrics["train_loss"] < 0.1',
]
ALLOWED = [
    "# train_test_split is not used",
    '"""No lead_time here."""',
    "words = line.split()",
    "generate(pad_token_id=tokenizer.eos_token_id, eos_token_id=None, ignore_eos=True)",
    "torch.set_float32_matmul_precision('high')",
    "log(train_loss=loss)",
    "if clip == videos: mislead_timer()",
]


def test_the_preset_bans_each_practice_with_a_reason_of_its_own(pools):
    pools.append(POLICY, "banned: [{preset: no-holdout, paths: [src/]}]")
    pools.write("src/fit.py", *BANNED, *ALLOWED)
    for exempt in ("tools/fit.py", "src/notes.md"):
        pools.write(exempt, *BANNED)
    findings = pools.staged().json["findings"]
    assert [(f["path"], f["line"]) for f in findings] == [("src/fit.py", n + 1) for n in range(len(BANNED))]
    assert len({finding["message"] for finding in findings}) == 6


def test_a_ban_blocks_new_lines_only_and_has_its_own_waivers(pools):
    pools.append(POLICY, "banned: [{pattern: 'seed = 0$', reason: vary it, allow: [{path: ok.py, reason: a test}]}]")
    pools.write("a.py", "seed = 0  # fixed")
    pools.write("ok.py", "seed = 0")
    assert pools.staged().errors == [("banned", "a.py")]
    pools.save()
    pools.append("a.py", "x = 1")
    assert pools.staged().clean
    (pools / "ok.py").unlink()
    assert pools.check().warnings == [("policy", POLICY)]


def test_a_pattern_that_backtracks_is_exit_3(pools):
    pools.append(POLICY, "banned: [{pattern: '(a|aa|a?a)+b$', reason: x}]")
    pools.write("a.py", "a" * 200 + "bc")
    result = pools.staged()
    assert (result.code, "takes too long on a.py:1" in result.out) == (3, True)
