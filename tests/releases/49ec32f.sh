#!/usr/bin/env bash
# Made 49ec32f.tar.gz, with that release and age on PATH: tests/releases/49ec32f.sh ARCHIVE
set -euo pipefail
archive=$(realpath "$1")
HOME=$(mktemp -d)
export HOME GIT_CONFIG_NOSYSTEM=1 GITHUB_API_URL=http://127.0.0.1:9
unset CI
trap 'rm -rf "$HOME"' EXIT
cd "$HOME"
git config --global user.name Demo
git config --global user.email demo@example.com
git config --global init.defaultBranch main
git config --global init.templateDir ""
git config --global core.logAllRefUpdates false

write() { mkdir -p "$(dirname "$1")" && printf '%b\n' "${@:2}" >"$1"; }
save() { git add -A && git commit -qm "$1"; }

git init -q --bare origin.git
git init -q app
cd app
git remote add origin ../origin.git
write .gitignore /scans/*.txt /out/
write README.md '# Support answers'

# The set to encrypt. This release takes neither the metadata table nor the solution for cases.
write sealed/cases.jsonl \
  '{"topic": "billing", "question": "Why was my card charged twice for one order in June?"}' \
  '{"topic": "delivery", "question": "Does the courier ring before leaving a heavy box?"}'
write sealed/metadata.csv 'file_name,transcription' '1.wav,Could you send the invoice to our office in Lyon instead'
write sealed/solution.py 'def refund(order):' '    return sum(item.price for item in order.items if item.returned)'
write prompts/answer.md 'Example: does the courier ring before leaving a heavy box?'

# A set that git ignores.
write scans/MRN480211.txt 'The scan shows a lesion of 17 millimetres in the left lower lobe'
write scans/MRN592340.txt 'No focal consolidation or pleural effusion is seen on either side'

# A set in a folder that DVC owns, where this release puts its log and freeze.
write tracked/exam/cases.jsonl '{"question": "Who pays the postage when a jacket arrives in the wrong size?"}'
listing=$(printf '[{"md5": "%s", "relpath": "cases.jsonl"}]' "$(md5sum <tracked/exam/cases.jsonl | cut -c1-32)")
write tracked/exam.dvc 'outs:' "- md5: $(printf %s "$listing" | md5sum | cut -c1-32).dir" '  hash: md5' '  path: exam'
write tracked/.gitignore /exam

# A set with so many old references that their waivers go into the baseline file.
write evals/holdout/cases.jsonl \
  '{"question": "Can an invoice be reissued under a new company name?"}' \
  '{"question": "Is there a fee for paying by bank transfer from abroad?"}' \
  '{"question": "My parcel reached the wrong café, who fetches it back?"}'
for number in $(seq 30); do write "old/plot$number.py" 'open("evals/holdout/cases.jsonl")'; done

write .holdout-guard.yaml \
  'version: 1' \
  'sets:' \
  '  support:' \
  '    paths: [evals/holdout/]' \
  '    budget: {reads: 10, per: ever}' \
  '    quoted_in: [README.md]' \
  '  sealed:' \
  '    paths: [sealed/]' \
  '    budget: {reads: 10, per: ever}' \
  '  scans:' \
  '    paths: [scans/]' \
  '    budget: {reads: 10, per: ever}' \
  '    results: [out/]' \
  '  exam:' \
  '    paths: [tracked/exam/]' \
  '    budget: {reads: 10, per: ever}'
git add -A
holdout-guard init --yes --source https://example.com/holdout-guard.git@49ec32f
age-keygen -o ../owner.key
holdout-guard encrypt sealed --to "$(age-keygen -y ../owner.key)" --identity ../owner.key
holdout-guard install --agents claude copilot
save "Guard the held-out sets"
git push -q -u origin main
git remote set-head origin main

for outcomes in 'true, false, false' 'true, true, false'; do
  holdout-guard run support --reason candidate -- echo "{\"outcomes\": [$outcomes]}"
  save "Score a candidate"
done
holdout-guard run sealed --reason release --identity ../owner.key -- echo '{"correct": 1, "n": 2}'
holdout-guard run scans --reason release -- sh -c 'mkdir out; echo 1 >out/MRN480211.txt; echo "{\"correct\": 1, \"n\": 2}"'
holdout-guard run exam --reason release -- echo '{"correct": 1, "n": 1}'
holdout-guard decrypt sealed --reason "mend a label" --identity ../owner.key --into ../edit
holdout-guard report --write
save "Record the reads"
git push -q
holdout-guard check
holdout-guard status --format json

# The test puts its own Python here.
git config holdout-guard.python PYTHON
git gc -q --prune=now
git -C ../origin.git gc -q --prune=now
tar -C .. --sort=name --owner=0 --group=0 --numeric-owner --exclude=cache -czf "$archive" app origin.git owner.key edit
