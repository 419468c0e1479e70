"""Detects setup and test commands for Go and Rust, whose own tools fetch, build and test."""

import re
import shlex

from wakeful.toolchain.commit_files import CommitFiles, DetectedCommands


async def detect_go(source: CommitFiles) -> DetectedCommands:
    if "go.work" in source:
        text = re.sub(r"//.*", "", await source.text("go.work"))
        used = " ".join(re.findall(r"^\s*use\s*(\([^)]*\)|.+)", text, re.MULTILINE))
        modules = [word.rstrip("/") for word in re.findall(r'[^\s()"]+', used)]
    else:
        modules = ["."] if "go.mod" in source else []
    if not modules:
        return DetectedCommands(None, None, declared=False)
    packages = shlex.join(f"{module}/..." for module in modules)
    # This downloads and compiles what the tests import, so that the shared cache holds both.
    # With -e, code that does not compile is left for the tests to report.
    setup = f"go list -e -deps -test -export {packages} >/dev/null"
    return DetectedCommands(setup, f"go test {packages}")


async def detect_rust(source: CommitFiles) -> DetectedCommands:
    if "Cargo.toml" not in source:
        return DetectedCommands(None, None, declared=False)
    manifest = await source.toml("Cargo.toml")
    is_workspace = "workspace" in manifest.names() and not manifest["workspace"]["default-members"]
    scope = " --workspace" if is_workspace else ""
    return DetectedCommands("cargo fetch -q", f"cargo test{scope} --no-fail-fast")
