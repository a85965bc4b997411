"""The age keys that the user has given. They are read only when something must be decrypted, and never shown."""

import os
import re
from collections.abc import Sequence
from functools import cached_property
from typing import Any

from holdout_guard.core.errors import FormatError, UsageError

IDENTITY_VARIABLE, KEY_VARIABLE = "HOLDOUT_GUARD_IDENTITY", "HOLDOUT_GUARD_KEY"
KEY_VARIABLES = (IDENTITY_VARIABLE, KEY_VARIABLE)
HOW_TO_GIVE = f"set {IDENTITY_VARIABLE} to your identity file, or {KEY_VARIABLE} to the key itself"
_LARGEST = 1 << 20  # bytes of an identity file
_KEY = (
    r"(?ims)(?:^|\r)[ \t]*(AGE-SECRET-KEY-\S*)|(-----BEGIN [A-Z]+ PRIVATE KEY-----.*?-----END [A-Z]+ PRIVATE KEY-----)"
)


def without_keys(text: str) -> str:
    """For a message or a log entry that repeats what the user typed."""
    return re.sub(r"(?i)AGE-SECRET-KEY-1[0-9a-z]*", "[key]", text)


def pyrage() -> Any:
    try:
        import pyrage
    except ImportError:
        raise UsageError("encryption takes the `encrypt` extra: install pyrage beside holdout-guard") from None
    return pyrage


class Keys:
    def __init__(self, files: Sequence[str] = ()) -> None:
        """`files` are identity files from the command line. They count together with the environment's."""
        self._files = [*files, *filter(None, [os.environ.get(IDENTITY_VARIABLE)])]
        self._key = os.environ.get(KEY_VARIABLE, "")

    @property
    def are_given(self) -> bool:
        return bool(self._files or self._key.strip())

    @cached_property
    def identities(self) -> list[Any]:
        texts = {path: _identity_file(path) for path in self._files} | {f"${KEY_VARIABLE}": self._key}
        return [key for place, text in texts.items() if text or place in self._files for key in _parsed(place, text)]


def _identity_file(path: str) -> str:
    if "SECRET-KEY-" in path.upper() or "PRIVATE KEY" in path:
        raise UsageError(f"a key was given in place of an identity file's path. A key itself goes in {KEY_VARIABLE}")
    try:
        with open(os.path.expanduser(path), "rb") as file:
            return file.read(_LARGEST).replace(b"\0", b"").decode("ascii", "ignore")  # Keys are ASCII, in UTF-16 too.
    except OSError as error:
        raise FormatError(path, None, f"the identity file cannot be read: {error.strerror}") from None


def _parsed(place: str, text: str) -> list[Any]:
    age, identities = pyrage(), []
    for key in re.finditer(_KEY, text):
        try:
            if key[1]:
                identities.append(age.x25519.Identity.from_str(key[1].upper()))
            else:
                identities.append(age.ssh.Identity.from_buffer(key[2].replace("\r", "").encode() + b"\n"))
        except age.IdentityError:
            cause = "is mistyped or cut short" if key[1] else "has a passphrase, or is neither ed25519 nor RSA"
            raise FormatError(place, text.count("\n", 0, key.start()) + 1, f"this key {cause}") from None
    if not identities:
        cause = "holds no private key. It needs a line as `age-keygen` writes it, or an SSH key, with no passphrase"
        raise FormatError(place, None, cause)
    return identities


def recipients(public_keys: Sequence[str]) -> list[Any]:
    """A bad one is never quoted, since it may be a secret that was given by mistake."""
    age, found = pyrage(), []
    for number, text in enumerate(public_keys, 1):
        try:
            found.append((age.ssh if text.startswith("ssh-") else age.x25519).Recipient.from_str(text))
        except age.RecipientError:
            raise UsageError(
                f"recipient {number} is not a valid public key. "
                "Give the `age1…` that `age-keygen -y FILE` prints, or an ed25519 or RSA key of SSH"
            ) from None
    return found
