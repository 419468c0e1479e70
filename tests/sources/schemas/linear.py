"""Prints Linear's GraphQL schema, recovered from the TypeScript types in Linear's own SDK.

The SDK has no schema file, but its types are generated from one, field for field. Deprecated fields
are left out, so that a query which uses one is refused. So are the types that only operations
other than those on issues and comments need, because loading them all takes seconds.
"""

import re
import sys
from pathlib import Path

BUILT_IN = {"ID", "String", "Boolean", "Int", "Float"}
OBJECTS = re.compile(
    r"Query|Mutation|PageInfo|(Issue|IssueRelation|Comment|User|Team|WorkflowState)(Connection|Payload)?"
)
FIELD = re.compile(r"^(  /\*\*(?:(?!\*/).)*\*/\n)?  (\w+)\??: ([^\n]+);$", re.MULTILINE | re.DOTALL)


def graphql_type(typescript):
    if optional := re.fullmatch(r"(?:Input)?Maybe<(.+)>", typescript):
        return graphql_type(optional[1]).removesuffix("!")
    if array := re.fullmatch(r"Array<(.+)>", typescript):
        return f"[{graphql_type(array[1])}]!"
    return re.sub(r'Scalars\["(\w+)"\]|\$\d', r"\1", typescript) + "!"


def convert(source):
    bodies = dict(re.findall(r"(?ms)^type (\w+)(?:\$\d)? = (?:\w+ & )*\{\n(.*?)^\};", source))
    enums = dict(re.findall(r"(?ms)^declare enum (\w+) \{\n(.*?)^\}", source))
    scalars = set(re.findall(r"(?m)^  (\w+):", bodies["Scalars"]))
    pending = ["Query", "Mutation"]

    def fields(name, *, is_object):
        for comment, field, typescript in FIELD.findall(bodies.get(name, "")):
            kind = graphql_type(typescript)
            named = kind.strip("[]!")
            is_kept = not is_object or named in scalars | enums.keys() or OBJECTS.fullmatch(named)
            if field != "__typename" and "@deprecated" not in comment and is_kept:
                pending.append(named)
                given = " ".join(
                    fields(f"{name}{field[0].upper()}{field[1:]}Args", is_object=False)
                )
                yield f"{field}({given}): {kind}" if given else f"{field}: {kind}"

    seen = set(BUILT_IN)
    for name in pending:
        if name in seen:
            continue
        seen.add(name)
        if name in scalars:
            yield f"scalar {name}"
        elif name in enums:
            values = re.findall(r'= "(\w+)"', enums[name])
            yield f"enum {name} {{ {' '.join(values)} }}"
        else:
            is_object = bool(OBJECTS.fullmatch(name))
            body = " ".join(fields(name, is_object=is_object))
            yield f"{'type' if is_object else 'input'} {name} {{ {body} }}"


if __name__ == "__main__":
    print("\n".join(convert(Path(sys.argv[1]).read_text())))
