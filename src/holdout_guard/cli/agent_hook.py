"""`hook agent`, which a coding agent starts before each tool call. It always exits 0, so as to lock no agent out."""

import json
import os
import sys

from holdout_guard.agents.calls.dialects import actions_of, dialect_of
from holdout_guard.agents.calls.judge import denial


def run_agent_hook() -> int:
    if sys.stdin.isatty():
        print(
            "A coding agent starts this, with a tool call as its input. To set that up: holdout-guard install --agents"
        )
        return 0
    answer = None
    try:
        call = json.loads(sys.stdin.buffer.read())
        dialect = dialect_of(call) if isinstance(call, dict) else None
        if dialect:
            answer = dialect.neutral  # This stands if judging the call fails.
            if reason := denial(actions_of(call, dialect)):
                answer = dialect.denial(reason)
    except Exception:  # Gemini takes even a message on standard error for an answer.
        if os.environ.get("HOLDOUT_GUARD_DEBUG"):
            raise
    if answer:
        print(json.dumps(answer))
    return 0
