"""Validate the keys of tasks and stories, and derive them from titles."""

import hashlib
import re
import unicodedata

MAX_KEY_LENGTH = 100
KEY_RULE = (
    f"Use 1 to {MAX_KEY_LENGTH} characters with no spaces, slashes or commas, "
    'and do not start with "-" or ".".'
)
_KEY = re.compile(rf"(?![-.])[^\s/\\,]{{1,{MAX_KEY_LENGTH}}}")
_SLUG_LENGTH = 60
_NOT_ASCII_WORD = re.compile(r"[^a-z0-9\x80-\U0010ffff]+")
# Without these, "Support C++" and "Support C#" would share a key.
_SYMBOL_WORDS = {"++": "pp", "#": "sharp"}
_NAME_SYMBOL = re.compile(r"(?<=[a-z])(\+\+|#)(?!\w)")
# Link addresses and dependency notes can change while the task stays the same, so keys omit them.
_UNSTABLE = re.compile(r"(?<=\])\([^()\s]*\)|\((?:depends on|blocked by)[^()]*\)", re.IGNORECASE)


def make_key(title: str) -> str:
    """Return a title's words in lower case, joined by hyphens.

    Letters of any script are kept. The key depends only on the title, and it is stored, so changing
    this function changes which tasks a re-import matches.
    """
    slug = text = unicodedata.normalize("NFKC", title).lower()
    if "#" in text or "++" in text:
        slug = _NAME_SYMBOL.sub(lambda symbol: _SYMBOL_WORDS[symbol[0]], text)
    slug = slug.replace("'", "").replace("’", "")
    if not slug.isascii():
        # Combining marks are kept, because they are the vowels of Indic scripts and Thai.
        slug = "".join(c if unicodedata.category(c)[0] in "LMN" else " " for c in slug)
        slug = slug.replace("\N{VARIATION SELECTOR-16}", "")
    slug = _NOT_ASCII_WORD.sub("-", slug).strip("-")
    if not slug:
        return f"task-{fingerprint(text.strip())}"
    if len(slug) > _SLUG_LENGTH:
        return f"{slug[: _SLUG_LENGTH - 10].rsplit('-', 1)[0]}-{fingerprint(slug)}"
    return slug


def title_key(title: str) -> str:
    """Return the key for a backlog task that has no id and no label."""
    return make_key(_UNSTABLE.sub("", title) if "(" in title else title)


def fingerprint(text: str) -> str:
    """Return an eight-character hash, to distinguish texts whose keys would otherwise be equal."""
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()[:8]


def is_key(text: str) -> bool:
    """Return whether the text is safe in a URL's path, a commit trailer and a command line."""
    return bool(_KEY.fullmatch(text)) and text.isprintable()


def reserve_unique_key(wanted: str, taken: set[str]) -> str:
    """Return `wanted`, with a number appended if it is taken, and add the result to `taken`."""
    key, number = wanted, 1
    while key in taken:
        number += 1
        key = f"{wanted[: MAX_KEY_LENGTH - 8]}-{number}"
    taken.add(key)
    return key
