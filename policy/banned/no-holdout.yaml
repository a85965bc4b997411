# What `{preset: no-holdout}` bans, for projects in which each example trains one model and tests the others.
version: 1
banned:
  - pattern: '\b(train_test_split|random_split|randomSplit|\w*ShuffleSplit|initial_split|createDataPartition)\b|\bvalidation_split\s*=\s*0?\.0*[1-9]'
    reason: a train/test split wastes data here, since every example already tests the models of all other pools
  - pattern: '(?i)\b(precision_score|precision_recall_fscore_support|classification_report)\b|per_?model_?precision|precision_?(per|by)_?model'
    reason: one model's precision is no verdict; what counts is how many models from other pools fire on an example
  - pattern: '(?i)(memori[sz]ation|generali[sz]ation|train_?test)_?gap'
    reason: a model is expected to memorise its own pool, so a gap to the other pools measures nothing that is wanted
  - pattern: '(?i)(?<![a-z])lead_?time'
    reason: lead time scores when a model fires, which the cut decides; the pools only say whether it fires
  - pattern: '(?i)(stop_(at|on)_eos|allow_eos)\W{1,6}true|(ignore|suppress|ban)_eos(_token)?\W{1,6}false|(?<![\w.])eos_token_id\s*=\s*[\w.]+\.eos_token_id|\b(if|while)\b[^\n]{0,80}[=!]=\s*[\w.]{0,40}(?<![a-z])eos(_token)?(_id)?\b'
    reason: a model that may stop at EOS falls silent before it could show the target, and the other pools' silence then reads as a no
  - pattern: '(?i)\b(if|elif|assert|while)\b[^\n]{0,80}(?<![a-z])train(ing)?_?(loss|acc|accuracy|auc|auroc|f1|ppl|perplexity)\b[\]''") ]{0,4}[<>]'
    reason: a training metric says how well a model fits its own pool, and must not gate what it says about the others
