"""Read what a heading, or a line that introduces a list, says about the items below it."""

import re
from typing import Literal, NamedTuple

from wakeful.backlogs.statuses import says_done
from wakeful.backlogs.titles import strip_bold

_DONE = r"(?:done|completed|finished|shipped|archived)"
_DONE_HEADING = re.compile(
    rf"(?:recently |already )?(?:{_DONE}|complete$|closed)"
    rf"(?:(?: and)? (?:{_DONE}|tasks?|items?|work|features?|issues?|stories|column|today|so far))*"
    r"(?P<when> (?:in|on|this|last|since) .*| v?\d.*)?"
)
# "What already works" and "Features implemented so far" describe finished work, unless denied.
_LIKELY_DONE = re.compile(
    r"\b(?:implemented|done|completed|finished|shipped|delivered|accomplished)"
    r"(?: (?:features?|functionality|items?|tasks?|already|so far|(?:in|on|this|last) .*))?$"
    r"|\balready (?:\w+ed|built|works?|working|exists?|there|in place|have|has)\b"
    r"|^(?:what (?:s |is )?)?(?:works|working)(?: (?:now|today|so far))?$"
    r"|^(?:current|existing|working) (?:features|functionality)$|^what (?:we|i) have(?: so far)?$"
    r"|^(?:fixed|resolved|solved) (?:bugs|issues|problems)$|^change ?log$"
)
_WORK = re.compile(
    r"\b(?:to[ -]?dos?|tasks|backlog|next|now|later|bugs|fixes|remaining|open|sprint|missing"
    r"|planned|pending|not (?:yet|implemented))\b",
    re.IGNORECASE,
)
_OPEN_WORK = re.compile(
    r"(?:still |left )?to ?dos?|(?:remaining|open|planned|pending)(?: tasks| work)?|next steps"
    r"|not (?:yet )?(?:implemented|done)(?: yet)?"
)
_NOT_YET = re.compile(
    r"\b(?:not|t|be|being|to|todo|yet|needs?|get|when|once|until|if|after|before|of|partially|partly"
    r"|half|mostly|almost|nearly|never|no|non|or|pending|planned|remaining|left|next)\b"
)
_DONE_SUFFIX = re.compile(
    rf"(?:[(\[✅✔]|\s[-–—])\W{{0,3}}(?:{_DONE}|complete)(?:[ ,:]+\d[-\d/.]*)?\W{{0,3}}$|^~~.*~~$"
    r"|^[^\[]{1,20} \[x\] ",
    re.IGNORECASE,
)
_UNWANTED = re.compile(r"won ?t (?:do|fix)|not doing|out of scope|non goals|cancell?ed|rejected")
_POSTPONED = re.compile(r"(?:^|[(\[]|\s[-–—]\s)(?:deferred|postponed|on hold|parked)[)\]]?$", re.I)
_GUIDANCE = re.compile(
    r"(?:(?:general|design|architecture|implementation|technical) )?"
    r"(?:notes|conventions|constraints|guidelines|principles)|legend|references|context"
    r"|how (?:to|\w+ works?)\b.*"
)
_DRAFT = re.compile(
    r"[*_]{0,2}[(\[（]\s*draft\s*[)\]）][*_]{0,2}|^draft\s*(?::|\s[-–—]\s)|(?:\s[-–—]|:)\s*draft$",
    re.IGNORECASE,
)
_LIKELY_DRAFT = re.compile(
    r"[*_]{0,2}[(\[（]\s*(?i:draft\b[^()\[\]（）]*|[^()\[\]（）]*\bdraft)[)\]）][*_]{0,2}"
    r"|\s[-–—]\s(?i:draft)(?:[,;:]|\sv?\d).*|\bDRAFT\b"
)


class Heading(NamedTuple):
    title: str
    state: Literal["ready", "draft", "likely draft", "unwanted", "guidance", "done", "marked done"]


def read_heading(text: str) -> Heading:
    """Return a heading's title, without any draft mark, and its state.

    "done" is a heading such as "Completed", and "marked done" one such as "Phase 1 (complete)".
    "guidance" is one such as "Conventions", and "unwanted" one such as "Out of scope".
    """
    title = strip_bold(text)[:500]
    words = _words(title)
    if done := _DONE_HEADING.fullmatch(words):
        return Heading(title, "marked done" if done["when"] else "done")
    if _DONE_SUFFIX.search(title):
        return Heading(title, "marked done")
    if _DRAFT.search(title) or words in ("draft", "drafts"):
        return Heading(strip_bold(_DRAFT.sub(" ", title)) or title, "draft")
    if _LIKELY_DRAFT.search(title):
        return Heading(strip_bold(_LIKELY_DRAFT.sub(" ", title)) or title, "likely draft")
    if _GUIDANCE.fullmatch(words):
        return Heading(title, "guidance")
    is_unwanted = _UNWANTED.fullmatch(words) or _POSTPONED.search(title)
    return Heading(title, "unwanted" if is_unwanted else "ready")


def describes_done_work(text: str) -> bool:
    """Return whether a heading or an introduction probably says that the list below is finished."""
    words = _words(text)
    return says_done(words) or bool(_LIKELY_DONE.search(words) and not _NOT_YET.search(words))


def names_open_work(text: str) -> bool:
    """Return whether a text is nothing but a name such as "Still to do" or "Next steps"."""
    return _OPEN_WORK.fullmatch(_words(text)) is not None


def may_introduce(text: str) -> bool:
    """Return whether a line may introduce a list: it ends with a colon, or is a few bare words."""
    bare = text.rstrip("*")
    return bare.endswith(":") or (bare.count(" ") < 3 and bare.replace(" ", "").isalpha())


def suggests_work(heading: str) -> bool:
    """Return whether a heading has a word such as "to do" or "bugs"."""
    return _WORK.search(heading) is not None


def _words(text: str) -> str:
    """Return a heading's words in lower case, without its number or anything in parentheses."""
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"\(.*?\)|^\d+\.", "", text[:500].lower())))
