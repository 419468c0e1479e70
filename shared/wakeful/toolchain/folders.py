"""Finds the projects in a repository whose root is not a project itself."""

import posixpath

from wakeful.toolchain import makefile, node
from wakeful.toolchain.commit_files import CommitFiles

_MANIFEST = (
    r"(.+/)?(pyproject\.toml|setup\.py|requirements\.txt|Pipfile|package\.json|go\.(mod|work)"
    r"|Cargo\.toml)"
)
_NOT_A_PROJECT = r"(?!(.*/)?(docs?|examples?|tests?|fixtures|testdata|benchmarks?)/)"


async def find_enclosing_project(here: CommitFiles) -> str | None:
    """Return the outermost folder, from the root down to this one, that is a project.

    The outermost is chosen because it is the one that a workspace's members belong to.
    """
    for source in reversed(list(here.upwards())):
        if await _is_project(source):
            return source.folder
    return None


async def list_projects_below(source: CommitFiles) -> list[str]:
    """Return the outermost folders below that have a manifest, unless this one is a project."""
    if await _is_project(source):
        return []
    manifests = source.matching(_NOT_A_PROJECT + _MANIFEST)
    folders = {posixpath.dirname(name) for name in manifests} - {""}
    outermost = (f for f in folders if not any(f.startswith(f"{other}/") for other in folders))
    return sorted(map(source.path, outermost))


async def _is_project(source: CommitFiles) -> bool:
    """Return whether the folder declares a project, and not only tools such as a formatter."""
    manifests = r"setup\.py|requirements\.txt|Pipfile|go\.(mod|work)|Cargo\.toml"
    if source.matching(manifests) or await makefile.recipe(source, "test") is not None:
        return True
    pyproject = await source.toml("pyproject.toml")
    tool = pyproject["tool"]
    is_python = pyproject["project"] or pyproject["build-system"] or tool["poetry"]
    return bool(is_python or tool["uv"]["workspace"]) or await node.is_project(source)
