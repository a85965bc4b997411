"""Works out which paths a program can name, by running it on what is known of its strings.

One run of one program is an `Evaluation` (in `state`). It holds the `scopes`, the repository's modules, and the `hits`
with their `blame`. Plain functions take it and evaluate one kind of node each, and `evaluator` lists them all.
"""
