"""Reads what a repository stores: the policy, logs, freezes and CODEOWNERS."""
