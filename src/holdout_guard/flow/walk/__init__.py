"""Walks a program in the order in which it would run, entering each function at each call. It runs nothing."""
