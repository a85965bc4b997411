"""What every HTML page shares: its frame, its colours, and keeping users' text as text."""

from collections.abc import Iterable
from html import escape

from holdout_guard.core.wording import printable

_STYLE = """
:root { color-scheme: light dark; --ink: #1c2128; --soft: #59636e; --line: #d8dee4; --paper: #fff;
  --blue: #0b62c4; --data: #c2410c; --system: #7c3aed; --good: #157f3b; --bad: #b91c1c; }
@media (prefers-color-scheme: dark) { :root { --ink: #e6edf3; --soft: #9aa5b1; --line: #333b44; --paper: #0f1318;
  --blue: #5aa9ff; --data: #fb923c; --system: #c4a5ff; --good: #4cc872; --bad: #ff7b72; } }
body { font: 15px/1.5 system-ui, sans-serif; color: var(--ink); background: var(--paper); max-width: 900px;
  margin: 2rem auto; padding: 0 1rem; overflow-wrap: break-word; }
h1 { font-size: 1rem; color: var(--soft); font-weight: 500; } p { color: var(--soft); margin: .2rem 0 .6rem; }"""


def text(words: str) -> str:
    return escape(printable(words))


def document(title: str, style: str, parts: Iterable[str]) -> str:
    return "\n".join(
        [
            '<!doctype html>\n<html lang="en">\n<meta charset="utf-8">',
            '<meta name="viewport" content="width=device-width, initial-scale=1">',
            """<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">""",
            f"<title>{text(title)}</title>",
            f"<style>{_STYLE}{style}</style>",
            *parts,
            "</html>\n",
        ]
    )
