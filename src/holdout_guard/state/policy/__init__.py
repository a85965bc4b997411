"""Reads, validates and compares `.holdout-guard.yaml`."""
