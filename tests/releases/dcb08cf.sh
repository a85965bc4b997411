#!/usr/bin/env bash
# Made dcb08cf.tar.gz, with that release on PATH: tests/releases/dcb08cf.sh ARCHIVE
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

write evals/holdout/cases.jsonl \
  '{"topic": "billing", "question": "Why was my card charged twice for one order in June?"}' \
  '{"topic": "delivery", "question": "My parcel reached the wrong café, who fetches it back?"}' \
  '{"topic": "delivery", "question": "Does the courier ring before leaving a heavy box?"}'
write locked/exam.csv 'id;question' '1;Can an invoice be reissued to Soci\xe9t\xe9 G\xe9n\xe9rale next year?'
write evals/score.py 'open("evals/holdout/cases.jsonl")'
write config/model.yaml 'temperature: 0'
write README.md '# Support answers'

# What `init` has to adopt: references in several languages, copies of cases, and a banned line.
write old/paths.py 'FINAL = (' '    ROOT' '    / "evals"' '    / "holdout"' ')  # r\xc3\xa9serv\xc3\xa9 \xc2\xb1 0'
write old/user.py 'from old.paths import FINAL'
write old/windows.R 'read.csv("evals/holdout/cases.jsonl") # donn\xe9es r\xe9serv\xe9es pour la fin'
write old/load.ts 'const folder = path.join("evals", "holdout");'
write old/count.sh 'wc -l evals/holdout/cases.jsonl'
write old/job.json '{"seed": 1, "data": "evals/holdout"}'
write old/job.yaml \
  'data: evals/holdout  # as agreed' \
  'eval: {split: holdout}' \
  'files:' '  - "evals/holdout/cases.jsonl"' \
  'args:' '- --split' '- holdout' \
  'more: [' '  evals/dev,' '  evals/holdout,' ']' \
  'steps:' '  - run: |' '      echo start' '      cat evals/holdout/cases.jsonl' \
  '  - run: >' '      python tune.py' '      --split holdout'
write old/chart.yaml '{{- if .Values.eval }}' 'split: holdout' 'path: {{ .Values.root }}/evals/holdout' '{{- end }}'
write prompts/answer.md 'Example: my parcel reached the wrong café, who fetches it back?'
write prompts/invoice.md 'Can an invoice be reissued to Société Générale next year?'
write old/fit.py 'train, test = train_test_split(rows)'
save "Start"

write .holdout-guard.yaml \
  'version: 1' \
  'sets:' \
  '  support:' \
  '    paths: [evals/holdout/]' \
  '    runners: [evals/score.py]' \
  '    owners: ["@eval-owner"]' \
  '    system: [config/]' \
  '    budget: {reads: 10, per: ever, reserve: 2}' \
  '    cases: {text: question, label: topic}' \
  '    results: [out/]' \
  '    quoted_in: [README.md]' \
  '  exam:' \
  '    paths: [locked/]' \
  '    budget: {reads: 3, per: ever}' \
  '    once: true' \
  '    quoted_in: [README.md]' \
  'banned:' \
  '  - {preset: no-holdout, paths: [old/]}'
git add -A
holdout-guard init --yes --source https://example.com/holdout-guard.git@dcb08cf
save "Guard the held-out sets"
git push -q -u origin main
git remote set-head origin main

holdout-guard log attest support --reason "never scored"
for correct in 1 2; do
  holdout-guard run support --reason "candidate $correct" --push -- \
    sh -c "mkdir -p out; echo $correct >out/score.txt; echo '{\"correct\": $correct, \"n\": 3}'"
  save "Score a candidate"
done
holdout-guard run exam --reason "évaluation finale" -- echo '{"score": 1, "n": 1}'

# A line typed in Windows-1252, followed by an entry in UTF-8.
printf '2026-04-09 v\xe9rifi\xe9 au caf\xe9\n' >>evals/holdout/READS.log
holdout-guard log note support --reason "Zoë’s ±0.1"
write config/model.yaml 'temperature: 1'
git add -A
holdout-guard freeze support --reason "warmer" --setting seed=7
holdout-guard report --write
save "Record the reads"
git push -q

# One read that only the shared branch has, and one that only the journal has.
git clone -q ../origin.git ../other
(cd ../other && holdout-guard run support --reason "on another machine" --push -- true)
git fetch -q
holdout-guard log add support --reason "discarded with its file"
git checkout -q evals/holdout/READS.log

holdout-guard hide exam
holdout-guard check
holdout-guard status --format json

# The test puts its own Python here.
git config holdout-guard.python PYTHON
rm -f .git/FETCH_HEAD
git gc -q --prune=now
git -C ../origin.git gc -q --prune=now
tar -C .. --sort=name --owner=0 --group=0 --numeric-owner -czf "$archive" app origin.git
