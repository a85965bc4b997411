"""Keeps the credentials in a repository's URL out of what is shown."""

import re
from urllib.parse import unquote

from holdout_guard.core.wording import without_credentials

_SHORTEST_SECRET = 4  # characters


def shown(url: str) -> str:
    """Returns the URL without its login and its query, either of which may hold a token."""
    if "://" not in url:
        return url
    return without_credentials(url).partition("?")[0]


def scrubbed(text: str, url: str) -> str:
    """Returns the text without the URL's credentials. Git may repeat them, or only a part of them."""
    secrets = []
    if login := re.search(r"://([^/]*)@", url):
        secrets.append(login[1].rpartition(":")[2])
    if "://" in url:
        secrets.append(url.partition("?")[2])
    for secret in secrets:
        if len(secret) >= _SHORTEST_SECRET:
            text = text.replace(secret, "***").replace(unquote(secret), "***")
    return without_credentials(text)
