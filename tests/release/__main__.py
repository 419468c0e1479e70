"""Records the public interface in copies/current and, given `release`, in copies/VERSION too."""

import shutil
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

from tests.release import CURRENT, ROOT, interface, night


def record_release():
    """Record this version's interface and a sample database, unless the version is tagged."""
    version = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
    if subprocess.check_output(["git", "tag", "--list", f"v{version}"], cwd=ROOT):
        sys.exit(f"v{version} is tagged, so its copies stay as they are. Raise the version first.")
    with tempfile.TemporaryDirectory() as scratch:
        folder, copy = Path(scratch).resolve(), CURRENT.with_name(version)
        interface.write(folder / "copy")
        night.record(folder, folder / "copy")
        shutil.rmtree(copy, ignore_errors=True)
        shutil.copytree(folder / "copy", copy)
    print(f"Wrote {copy.relative_to(ROOT)}.")


if sys.argv[1:] == ["release"]:
    record_release()
interface.write(CURRENT)
print(f"Wrote {CURRENT.relative_to(ROOT)}.")
