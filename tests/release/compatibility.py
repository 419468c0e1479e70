"""Finds the changes between two interfaces that would break a script written for the older one."""

_UPPER_BOUNDS = ("maximum", "exclusiveMaximum", "maxLength", "maxItems")
_LOWER_BOUNDS = ("minimum", "exclusiveMinimum", "minLength", "minItems")


def breaks(old, new):
    """Return one sentence for each breaking change. An addition is not a breaking change."""
    return [
        *_route_breaks(old["openapi"], new["openapi"]),
        *_message_breaks(old["messages"], new["messages"]),
        *_command_breaks(old["commands"], new["commands"], new["settings"]),
        *lost("settings", old["settings"], new["settings"]),
        *lost("names", old["names"], new["names"]),
        *_migration_breaks(old["migrations"], new["migrations"]),
    ]


def lost(where, old, new):
    """Yield a sentence for each part of `old` that `new` has removed or changed.

    An object may gain fields, and a list of strings may gain strings. All else must stay the same.
    """
    if isinstance(old, dict) and isinstance(new, dict):
        yield from _removed(where, old, new)
        for name in _common_names(old, new):
            yield from lost(f"{where} {name}", old[name], new[name])
    elif isinstance(old, list) and isinstance(new, list) and len(old) and isinstance(old[0], str):
        yield from _removed(where, old, new)
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for index, pair in enumerate(zip(old, new, strict=True)):
            yield from lost(f"{where} {index}", *pair)
    elif old != new:
        yield f"{where}: was {old!r}, is {new!r}"


def _removed(where, old, new):
    return (f"{where}: {name} is gone" for name in old if name not in new)


def _common_names(old, new):
    return [name for name in old if name in new]


def _migration_breaks(old, new):
    yield from lost("migrations", old, new)
    for name in new.keys() - old.keys():
        # A fresh database and an upgraded one would apply the migrations in different orders.
        if name < max(old):
            yield f"migrations: {name} comes before the released {max(old)}"


def _command_breaks(old, new, settings):
    yield from _removed("commands", old, new)
    for name in _common_names(old, new):
        where, before, after = f"wakeful {name}".strip(), old[name], new[name]
        if before["takes_settings"] and not after["takes_settings"]:
            yield f"{where}: takes no settings"
        for kind in (_flags, _arguments):
            was, now = kind(before), kind(after)
            if after["takes_settings"]:
                # A flag that has become a setting's is held to the same rules as before.
                now = {flag: it for flag, it in _as_flags(settings).items() if flag in was} | now
            yield from _removed(where, was, now)
            for label, parameter in now.items():
                if parameter.get("required") and not was.get(label, {}).get("required"):
                    yield f"{where}: {label} is required"
                if label in was:
                    yield from lost(
                        f"{where} {label}",
                        _stable_properties(was[label]),
                        _stable_properties(parameter),
                    )


def _as_flags(settings):
    """Describe the settings' flags as a command's own are. A switch has a `--no-` spelling too."""
    return {
        flag: {
            "type": "switch" if len(setting["flags"]) > 1 else "text",
            "default": setting["default"] or None,
        }
        for setting in settings.values()
        for flag in setting.get("flags", ())
    }


def _flags(command):
    return command["flags"]


def _arguments(command):
    return {f"argument {n}": parameter for n, parameter in enumerate(command["arguments"], 1)}


def _stable_properties(parameter):
    return {"default": None} | {k: v for k, v in parameter.items() if k != "required"}


def _message_breaks(old, new):
    before, after = (_resolve_references(part["body"], part["body"]) for part in (old, new))
    # During an upgrade, each version reads the other's messages.
    for is_input in (True, False):
        yield from _schema_breaks("message", before, after, is_input)
    yield from lost("bus", old | {"body": None}, new | {"body": None})


def _route_breaks(old, new):
    was, now = _operations(old), _operations(new)
    yield from _removed("routes", was, now)
    for route in _common_names(was, now):
        before, after = was[route], now[route]
        for field in ("operationId", "security"):
            if before.get(field) != after.get(field):
                yield f"{route}: its {field} has changed"
        yield from _schema_breaks(
            f"{route} parameters", _parameters(before), _parameters(after), True
        )
        old_body, new_body = before.get("requestBody", {}), after.get("requestBody", {})
        if new_body.get("required") and not old_body.get("required"):
            yield f"{route}: a body is required"
        yield from _content_breaks(f"{route} body", old_body, new_body, True)
        yield from _removed(f"{route} answers", before["responses"], after["responses"])
        for status in _common_names(before["responses"], after["responses"]):
            responses = before["responses"][status], after["responses"][status]
            yield from _content_breaks(f"{route} {status}", *responses, False)


def _operations(description):
    paths = _resolve_references(description["paths"], description)
    return {f"{m.upper()} {path}": paths[path][m] for path in paths for m in paths[path]}


def _resolve_references(node, root):
    """Replace each `$ref` with its schema, because clients never see a schema's name."""
    if isinstance(node, list):
        return [_resolve_references(item, root) for item in node]
    if not isinstance(node, dict):
        return node
    if "$ref" not in node:
        return {name: _resolve_references(value, root) for name, value in node.items()}
    target = root
    for step in node["$ref"].split("/")[1:]:
        target = target[step]
    return _resolve_references(target, root)


def _parameters(operation):
    by_name = {f"{p['in']}:{p['name']}": p for p in operation.get("parameters", [])}
    return {
        "type": "object",
        "properties": {name: parameter["schema"] for name, parameter in by_name.items()},
        "required": [name for name, parameter in by_name.items() if parameter.get("required")],
    }


def _content_breaks(where, old, new, is_input):
    was, now = old.get("content", {}), new.get("content", {})
    yield from _removed(where, was, now)
    for media in _common_names(was, now):
        yield from _schema_breaks(where, was[media]["schema"], now[media]["schema"], is_input)


def _schema_breaks(where, old, new, is_input):
    """Yield the breaking changes between two JSON schemas.

    An input must accept everything that it accepted before. An output must keep its fields and
    their types.
    """
    if is_input and old.get("default") != new.get("default"):
        yield f"{where}: its default was {old.get('default')!r}"
    was, now = _by_type(old), _by_type(new)
    if is_input and "any" not in now:
        yield from (f"{where}: no longer takes {kind}" for kind in was if kind not in now)
    if not is_input and "any" not in was:
        yield from (f"{where}: may be {kind}" for kind in now if kind not in was)
    for kind in _common_names(was, now):
        yield from _value_breaks(where, was[kind], now[kind], is_input)
        yield from _member_breaks(where, was[kind], now[kind], is_input)


def _by_type(schema):
    if alternatives := schema.get("oneOf") or schema.get("anyOf"):
        shared = {k: v for k, v in schema.items() if k not in ("oneOf", "anyOf")}
        return {k: v for item in alternatives for k, v in _by_type(shared | item).items()}
    kinds = schema.get("type", "any")
    return dict.fromkeys([kinds] if isinstance(kinds, str) else kinds, schema)


def _value_breaks(where, old, new, is_input):
    was, now = (s.get("enum") or ([s["const"]] if "const" in s else None) for s in (old, new))
    if was and now:
        yield from _removed(where, was, now)
    elif now and is_input:
        yield f"{where}: takes only {now}"
    if not is_input:
        if old.get("format") not in (None, new.get("format")):
            yield f"{where}: is no {old['format']}"
        return
    for rule in ("pattern", "format", *_UPPER_BOUNDS, *_LOWER_BOUNDS):
        if rule not in new or old.get(rule) == new[rule]:
            continue
        bounded = rule in old and rule in (*_UPPER_BOUNDS, *_LOWER_BOUNDS)
        if not bounded or (new[rule] < old[rule]) == (rule in _UPPER_BOUNDS):
            yield f"{where}: its {rule} is {new[rule]!r}"


def _member_breaks(where, old, new, is_input):
    was, now = old.get("properties", {}), new.get("properties", {})
    yield from _removed(where, was, now)
    for name in _common_names(was, now):
        yield from _schema_breaks(f"{where} {name}", was[name], now[name], is_input)
    was_required, is_required = set(old.get("required", [])), set(new.get("required", []))
    if is_input:
        yield from (f"{where}: {name} is required" for name in sorted(is_required - was_required))
    else:
        yield from (
            f"{where}: {name} may be missing"
            for name in _common_names(now, was_required - is_required)
        )
    for part in ("items", "additionalProperties"):
        if isinstance(old.get(part), dict):
            inner = new[part] if isinstance(new.get(part), dict) else {}
            yield from _schema_breaks(f"{where}[]", old[part], inner, is_input)
    if is_input and new.get("additionalProperties") is False is not old.get("additionalProperties"):
        yield f"{where}: refuses unknown fields"
