"""Denies a set to coding agents: installs their hook, and judges their tool calls."""
