"""Compares what two versions answer when the same script drives each in a home of its own."""

import json

_STABLE = {
    *("key", "title", "name", "project", "module", "story", "after", "waiting_on", "priority"),
    *("status", "state", "origin", "type", "result", "kind", "base", "target", "exit", "http"),
    *("rounds", "corrections", "cost_micros", "merged", "added", "updated", "cancelled", "diff"),
    *("removed", "revoked", "projects", "created", "question", "check", "allow", "content-type"),
}
"""The fields whose values a script may rely on. Others hold times, hashes, paths or wording."""


def keep(answers, folder):
    """Write the answers to the folder, to explain a failure, and return them without its path."""
    text = json.dumps(answers, indent=1).replace(str(folder), "")
    (folder / "answers.json").write_text(text)
    return json.loads(text)


def differences(where, old, new, stable=False):
    """Yield a sentence for each part of `old` that a script would not find in `new`.

    An object may gain fields, a list may gain items, and a null may gain a value.
    """
    if old is None and not stable:
        return
    if type(old) is not type(new):
        yield f"{where}: was {old!r:.200}, is {new!r:.200}"
    elif isinstance(old, dict):
        for name, value in old.items():
            if name in new:
                exact = name in _STABLE or name == "settings" or where.endswith(" settings")
                yield from differences(f"{where} {name}", value, new[name], exact)
            else:
                yield f"{where}: {name} is gone"
    elif isinstance(old, list):
        for index, item in enumerate(old):
            tried = (list(differences(f"{where} {index}", item, each, stable)) for each in new)
            yield from min(tried, key=len, default=[f"{where}: {item!r:.200} is gone"])
    elif (stable or (isinstance(old, bool) and not where.endswith(" busy"))) and old != new:
        yield f"{where}: was {old!r:.200}, is {new!r:.200}"
