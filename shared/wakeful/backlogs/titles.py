"""Parse the first line of an item: its checkbox, its label and its done marks."""

import re
from typing import Literal, NamedTuple

from wakeful.backlogs.statuses import classify

EMPTY_SQUARES = "⬜🔲🔳◻□▢"
"""Pictures that people use as an empty checkbox, usually with ✅ for a ticked one."""
TICK_SIGNS = ("✅", "✔", "✓")

# A link, and a legend such as "[ ] = not started", are not checkboxes.
_BOX = re.compile(
    r"(?:[-*]\s+)?(?P<wrap>\*\*|~~)?"
    r"(?:\\?\[\s*(?P<mark>[^\]\s\\]?)\N{VARIATION SELECTOR-16}?\s*\\?\](?!\(\S*\)|\** = )"
    rf"|(?P<sign>[☐☑☒{EMPTY_SQUARES}]))"
    r"(?P<optional>\\?\*(?=\s))?\N{VARIATION SELECTOR-16}?\s*"
)
_TICKS = frozenset("xXхХ×✓✔✅√☑☒")
_BOLD = re.compile(r"(`[^`]*`)|(?<![\w/*])\*\*(?=[^\s*/])((?:`[^`]*`|[^*`])+)(?<![\s/])\*\*")
_STRUCK = re.compile(r"(?:~~(.+?)~~|<(?:s|del|strike)>(.+?)</\w+>)(\s*(?:$|[-–—:(.,✅](?!>)))?")
_CLEAR_DONE_MARK = re.compile(
    r"^[✅✔✓]\W*[^\Wa-z]|(?i:^done:|[\[(](?:done|completed)[\])]|@done$| \[x\]$)"
)
_DONE_MARK = re.compile(
    r"^(?:[✅✔✓]\N{VARIATION SELECTOR-16}?|DONE\b:?|(?i:[\[(]done[\])]|done:))\s*"
    r"|(?:[✅✔✓]\N{VARIATION SELECTOR-16}?|@done"
    r"|(?i:[\[(](?:done|completed)[\])]|[-–—✅] done|✅ completed?| \[x\]))$"
)
_LABEL = re.compile(
    r"""(?:(?P<task>Task\ )(?=\d[\d.]*(?::|\ [-–—]\ )))?[\[`]?(?P<label>
        T\d+(?:[.-]\d+)*(?:[.-]?[a-zA-Z])?                    # T014, T014a
      | \d{1,3}(?:\.\d{1,3})+[a-z]?(?=[.:)\]]|\s)             # 2.1
      | \d{1,3}(?(task)|(?=[.)]\s))                           # 2. and Task 2:
      | (?!(?:UTF|SHA|ISO|RFC|CVE|GPT|AES|RSA|PEP|HTTP|TLS|COVID)-)
        [A-Z][A-Z0-9]{0,9}(?:-[A-Z]+)?-\d+(?:\.\d+)*[a-z]?    # SHOP-12
      | [A-Z]{1,4}0\d\d                                       # CHK001
    )[\]`]?(?:[.:)]?\s+(?:[-–—:]\s+)?|:)(?=\S)""",
    re.VERBOSE,
)
# In "3.12 support", "2.5 GB uploads" and "T5 model" the label is also a word of the title.
_LABEL_AS_WORD = re.compile(r"(?:[\d.]+\d|T\d\d?) (?:[a-z]|[KMGT](?:i?B|Hz)\b)")

_DONE_STATUS = re.compile(r"\W*status\W*:\W*(?:done|completed?)\b(?:\W*$|\s*[-–—(✅])", re.I)
_POSTPONED_ITEM = re.compile(
    r" [(\[](?:deferred|postponed|on hold|parked|blocked)"
    r"(?:(?::| to | until | [-–—] )[^()]*)?[)\]]$",
    re.IGNORECASE,
)


class Checkbox(NamedTuple):
    state: Literal["open", "done", "unknown"]
    mark: str
    optional: bool
    rest: str


def may_hold_checkbox(text: str) -> bool:
    """Return False if the text cannot have a checkbox, which saves parsing a plain list twice."""
    return any(sign in text for sign in f"[☐☑☒{EMPTY_SQUARES}")


def is_legend(text: str) -> bool:
    """Return whether a line explains a picture, as "⬜ Not started" and "⬜ open, ✅ done" do."""
    rest = text[1:].strip(" *\N{VARIATION SELECTOR-16}")
    if not text.startswith((*EMPTY_SQUARES, *TICK_SIGNS)):
        return False
    first = re.match(r"[-–—:= ]*([\w ]+)(?:$|\(.*\)$| [-–—] |[/|·, ]*[^\x00-\u2000])", rest)
    meaning = "done" if text.startswith(TICK_SIGNS) else "open"
    return rest.startswith("=") or bool(first and classify(first[1]) == meaning)


def is_done_status(text: str) -> bool:
    """Return whether a line is a status that says "done", such as "**Status:** Complete"."""
    return ":" in text and _DONE_STATUS.match(text) is not None


def is_postponed(title: str) -> bool:
    """Return whether a title ends with a remark such as "(deferred)" or "(blocked: no key)"."""
    return title.endswith((")", "]")) and _POSTPONED_ITEM.search(title) is not None


def has_checkbox(text: str) -> bool:
    return _BOX.match(text) is not None


def split_checkbox(text: str) -> Checkbox | None:
    """Return the checkbox that starts the text, with the text after it, or None if it has none."""
    if not (box := _BOX.match(text)):
        return None
    mark = box["mark"] or box["sign"] or ""
    rest = (box["wrap"] or "") + text[box.end() :]
    if mark in ("", "☐", *EMPTY_SQUARES):
        return Checkbox("open", mark, bool(box["optional"]), rest)
    return Checkbox("done" if mark in _TICKS else "unknown", mark, bool(box["optional"]), rest)


def strip_bold(text: str) -> str:
    """Remove bold marks and extra spaces.

    Other markup stays, because `__init__` and `*args` only look like markup.
    """
    if "**" in text:
        text = _BOLD.sub(lambda match: match[1] or match[2], text)
    return " ".join(text.split())


def struck_text(title: str) -> str | None:
    """Return the struck-through text that starts a title, or None. A remark may follow it."""
    match = _STRUCK.match(title)
    return match and (match[1] or match[2])


def may_replace_struck_text(title: str) -> bool:
    """Return whether what follows the struck text could be a new title rather than a remark."""
    match = _STRUCK.match(title)
    return match is not None and match[3] is None


def has_clear_done_mark(title: str) -> bool:
    """Return whether a title has a done mark that cannot be a part of it, unlike "DONE button"."""
    return _CLEAR_DONE_MARK.search(title) is not None


def without_done_mark(title: str) -> str:
    return _DONE_MARK.sub("", title).strip() or title


def split_label(title: str) -> tuple[str | None, str]:
    """Split a leading label, such as T014, 2.1 or SHOP-12, from a title."""
    if match := _LABEL.match(title):
        label, rest = match["label"], title[match.end() :]
        return label, title if _LABEL_AS_WORD.match(title) else rest
    return None, title
