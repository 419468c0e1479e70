"""Reads from a task's English wording what it expects of the tests. Only warnings rely on this."""

import re

from wakeful.domain.model import TaskSpec

_KIND = r"(?:a|an|the|its|their|some|new|more|one|two|unit|regression|integration|matching|e2e)"
_NOT_A_TEST = (
    r"(?![-_/]|\.\w| (?:suite|runn?|command|script|matrix|depend|dep\b|require|job|workflow|step"
    r"|env|config|extra|group|target|folder|director|file|data|mode|helper|util|framework|badge"
    r"|result|report|output|pass|still|must|should|fail|to (?:the )?(?:ci|sdist)|in ci|on\b))"
)
_REQUEST = re.compile(
    r"\b(?:(?:add|write|include|create|need|require)s? (?:(?!to |for |in |of |run)[\w-]+ ){0,3}?"
    rf"|(?:with|plus|update|extend) (?:{_KIND} ){{0,3}}|and (?!the )(?:{_KIND} ){{1,3}}"
    rf"|and (?=tests))tests?\b{_NOT_A_TEST}|(?:\band|^\W*) ?test (?:it|them|that|this)\b",
    re.I,
)
_NEGATION = re.compile(r"\b(no|not|never|without|later|run|runs)\b|n['’]t\b", re.I)
_SAME_BEHAVIOUR = re.compile(
    r"^\W*(tests?|chore|style|docs?|perf|types?)[:(]"
    r"|^\W*(add|write|improve) ((?!and|with)\w+ ){0,2}(tests?|coverage)\b"
    r"|\b(refactor|simplif|clean ?up|tidy|speed up|faster|performance|optimi[sz]|typing|typo"
    r"|type[ -](hint|annotation|error|check)|lint(ing|er)?\b|mypy|pyupgrade|moderni[sz]"
    r"|drop\w* (support for )?(python|py|node)\W*\d)",
    re.I,
)


def asks_for_tests(spec: TaskSpec) -> str | None:
    """Return the words with which the task asks for tests, if it does."""
    text = re.sub(r"```.*?```|`[^`\n]*`", "code", f"{spec.title}\n\n{spec.description}", flags=re.S)
    for clause in re.split(r"[.;:,!?]\s|\n\s*(?=[\n*-])", text):
        clause = " ".join(clause.split())
        if (found := _REQUEST.search(clause)) and not _NEGATION.search(clause[: found.end()]):
            return found[0]
    return None


def keeps_behaviour(spec: TaskSpec) -> bool:
    """Return whether the title names work whose tests should pass before and after it."""
    return bool(_SAME_BEHAVIOUR.search(spec.title))
