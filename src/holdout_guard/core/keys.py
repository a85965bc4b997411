"""The age keys that the user has given. They are read only when something must be decrypted, and never shown."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any

from holdout_guard.core.errors import FormatError, UsageError

IDENTITY_VARIABLE, KEY_VARIABLE = "HOLDOUT_GUARD_IDENTITY", "HOLDOUT_GUARD_KEY"
KEY_VARIABLES = (IDENTITY_VARIABLE, KEY_VARIABLE)
HOW_TO_GIVE = f"set {IDENTITY_VARIABLE} to your identity file, or {KEY_VARIABLE} to the key itself"
_LARGEST = 1 << 20  # bytes of an identity file
_AGE_KEY = r"AGE-(?:SECRET-KEY|PLUGIN)-[0-9A-Z-]*"
_PEM_KEY = r"-----BEGIN (?P<form>(?:[A-Z]+ )?)PRIVATE KEY-----(?P<body>.{0,20000}?)-----END (?P=form)PRIVATE KEY-----"
_X25519 = "AGE-SECRET-KEY-1"
_RSA_IN_PKCS_8 = bytes.fromhex("020100300d06092a864886f70d0101010500")  # the version and the algorithm
_ONLY_CLASSIC = "Post-quantum and plugin keys of age cannot be used: make one with plain `age-keygen`"


def without_keys(text: str) -> str:
    """Masks the private keys in a text, for a message or a log entry that repeats what the user typed."""
    return re.sub(rf"(?is){_AGE_KEY}1[0-9a-z]*|{_PEM_KEY}", "[key]", text)


def pyrage() -> Any:
    try:
        import pyrage
    except ImportError:
        raise UsageError("encryption takes the `encrypt` extra: install pyrage beside holdout-guard") from None
    return pyrage


class Keys:
    def __init__(self, files: Sequence[str] = ()) -> None:
        """`files` are identity files from the command line. They count together with the environment's."""
        self._files = list(files)
        if file := os.environ.get(IDENTITY_VARIABLE):
            self._files.append(file)
        self._key = os.environ.get(KEY_VARIABLE, "")

    @property
    def are_given(self) -> bool:
        return bool(self._files or self._key.strip())

    @cached_property
    def identities(self) -> list[Any]:
        texts = {path: _identity_file(path) for path in self._files}
        if self._key:
            texts[f"${KEY_VARIABLE}"] = self._key
        return [identity for place, text in texts.items() for identity in _parsed(place, text)]


def _identity_file(path: str) -> str:
    if "SECRET-KEY-" in path.upper() or "PRIVATE KEY" in path:
        raise UsageError(f"a key was given in place of an identity file's path. A key itself goes in {KEY_VARIABLE}")
    try:
        with open(os.path.expanduser(path), "rb") as file:
            return file.read(_LARGEST).replace(b"\0", b"").decode("ascii", "ignore")  # Keys are ASCII, in UTF-16 too.
    except OSError as error:
        raise FormatError(path, None, f"the identity file cannot be read: {error.strerror}") from None


def _parsed(place: str, text: str) -> list[Any]:
    """Returns the private keys in a text. A kind that pyrage lacks is passed over, as long as another can be used."""
    age = pyrage()
    identities = []
    passed_over = False
    for key in re.finditer(rf"(?ims)(?:^|\r)[ \t]*(?P<age>{_AGE_KEY}\S*)|{_PEM_KEY}", text):
        try:
            if not key["age"]:
                identities.append(age.ssh.Identity.from_buffer(_for_pyrage(key)))
            elif key["age"].upper().startswith(("AGE-SECRET-KEY-PQ-", "AGE-PLUGIN-")):
                passed_over = True
            else:
                identities.append(age.x25519.Identity.from_str(key["age"].upper()))
        except age.IdentityError:
            cause = "is mistyped or cut short" if key["age"] else "has a passphrase, or is neither ed25519 nor RSA"
            raise FormatError(place, text.count("\n", 0, key.start()) + 1, f"this key {cause}") from None
    if not identities and passed_over:
        raise FormatError(place, None, f"holds no key that this tool can use. {_ONLY_CLASSIC}")
    if not identities:
        cause = "holds no private key. It needs a line as `age-keygen` writes it, or an SSH key, with no passphrase"
        raise FormatError(place, None, cause)
    return identities


def _for_pyrage(key: re.Match[str]) -> bytes:
    """Returns a PEM key in a form that pyrage takes, which for RSA is only PKCS 1.

    PKCS 8 wraps that in a header, which is 26 bytes for any usable key.
    """
    from base64 import b64encode

    raw = _decoded(key["body"])
    if key["form"] or raw[4:22] != _RSA_IN_PKCS_8:
        return key[0].replace("\r", "").encode() + b"\n"
    lines = re.findall(b".{1,64}", b64encode(raw[26:]))
    return b"\n".join([b"-----BEGIN RSA PRIVATE KEY-----", *lines, b"-----END RSA PRIVATE KEY-----\n"])


def _decoded(base64: str) -> bytes:
    """Decodes base 64 whose lines may be indented, or joined with escapes as in JSON. Empty if it is invalid."""
    from base64 import b64decode

    try:
        return b64decode(re.sub(r"\\+[rn]", "", base64))
    except ValueError:
        return b""


def recipients(public_keys: Sequence[str]) -> list[Any]:
    """Parses public keys. A bad one is never quoted, since it may be a secret that was given by mistake."""
    age = pyrage()
    found = []
    for number, text in enumerate(public_keys, 1):
        kind = age.ssh if text.startswith("ssh-") else age.x25519
        try:
            found.append(kind.Recipient.from_str(text))
        except age.RecipientError:
            if re.match("age1[a-z0-9-]+1", text) and len(text) > 62:  # A classic key has 62 characters, and one 1.
                raise UsageError(f"recipient {number} is not a classic key. {_ONLY_CLASSIC}") from None
            raise UsageError(
                f"recipient {number} is not a valid public key. "
                "Give the `age1…` that `age-keygen -y FILE` prints, or an ed25519 or RSA key of SSH"
            ) from None
    return found


def secret_halves(text: str, public_keys: Sequence[str]) -> Iterator[int]:
    """Yields each place in the text where the secret half of one of these keys starts."""
    if age_keys := [key for key in public_keys if key.startswith("age1")]:
        yield from _age_halves(text, age_keys)
    if ssh_keys := [key for key in public_keys if key.startswith("ssh-")]:
        yield from _ssh_halves(text, ssh_keys)


def _age_halves(text: str, public_keys: list[str]) -> Iterator[int]:
    for key in re.finditer(rf"(?i){_X25519}[0-9a-z]{{58}}", text):
        age = pyrage()  # Only a text that holds such a key takes the extra.
        with suppress(age.IdentityError):
            if str(age.x25519.Identity.from_str(key[0].upper()).to_public()) in public_keys:
                yield key.start()


def _ssh_halves(text: str, public_keys: list[str]) -> Iterator[int]:
    """Seeks the numbers of the public halves, which a private key holds in every form that has no passphrase."""
    numbers = [_decoded(key.split()[1])[-32:] for key in public_keys]
    for key in re.finditer(rf"(?s){_PEM_KEY}", text):
        body = _decoded(key["body"])
        if any(number and number in body for number in numbers):
            yield key.start()
