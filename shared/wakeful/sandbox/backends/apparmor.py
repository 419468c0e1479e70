"""Finds the commands that let bubblewrap start where AppArmor restricts user namespaces.

Ubuntu does so from 24.04 on. AppArmor's own profile lifts the restriction for bubblewrap alone, and
gives no capability to what runs inside it. Ubuntu 24.04 ships that profile without loading it.
"""

import os
import shlex
import shutil
from pathlib import Path

_RESTRICTION = Path("/proc/sys/kernel/apparmor_restrict_unprivileged_userns")
_INTERFACE = Path("/sys/kernel/security/apparmor")
"""Profiles are loaded through this folder. A container lacks it, but sees its host's setting."""
_SHIPPED = Path("/usr/share/apparmor/extra-profiles/bwrap-userns-restrict")
_INSTALLED = Path("/etc/apparmor.d/bwrap-userns-restrict")
"""AppArmor loads the profiles in this folder at every boot."""
_COVERED_PROGRAM = Path("/usr/bin/bwrap")


def remedy_steps() -> list[list[str]]:
    """Return the commands that load the profile permanently, or none if that would not help."""
    if not _is_restricted_here() or _uncovered_program():
        return []
    steps = []
    # An administrator may have edited a profile that is already there, so it is only loaded.
    if not _INSTALLED.exists():
        if not _SHIPPED.exists():
            steps.append(["apt-get", "update"])
            steps.append(["apt-get", "install", "-y", "apparmor-profiles"])
        steps.append(["install", "-m", "644", str(_SHIPPED), str(_INSTALLED)])
    steps.append(["apparmor_parser", "--replace", str(_INSTALLED)])
    return [step if os.geteuid() == 0 else ["sudo", *step] for step in steps]


def advice() -> str | None:
    """Say what to do about a bubblewrap that cannot start, or None if AppArmor is not the cause."""
    if not _is_restricted_here():
        return None
    cause = "AppArmor forbids the user namespaces that it needs"
    if program := _uncovered_program():
        return (
            f"{cause}, and has a profile only for {_COVERED_PROGRAM}. Take {program} off PATH, and "
            "run `wakeful doctor --install`."
        )
    commands = " && ".join(map(shlex.join, remedy_steps()))
    return f"{cause}. To allow them for bubblewrap, run `wakeful doctor --install` or `{commands}`."


def _is_restricted_here() -> bool:
    """Return whether AppArmor restricts user namespaces, and a profile can be loaded from here."""
    try:
        return _RESTRICTION.read_text().strip() == "1" and _INTERFACE.exists()
    except OSError:
        return False


def _uncovered_program() -> str | None:
    """Return the bubblewrap on PATH if the profile does not apply to it, as with Homebrew's."""
    program = shutil.which("bwrap")
    return program if program and Path(program).resolve() != _COVERED_PROGRAM else None
