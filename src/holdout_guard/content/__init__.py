"""Turns a path into bytes, text or rows."""
