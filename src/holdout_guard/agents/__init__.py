"""Denies a set to coding agents. `installing/` puts our hook into their settings, and `calls/` judges each call."""
