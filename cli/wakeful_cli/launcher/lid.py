"""Finds out whether closing this machine's lid would stop a run. `stay_awake` cannot prevent it."""

import re
import sys
from pathlib import Path

from wakeful_cli.launcher.programs import output_of

WARNING = "Closing the lid stops the run, because this laptop then sleeps. Leave it open."

_LINUX_LIDS = Path("/proc/acpi/button/lid")
_LOGIND = ("org.freedesktop.login1", "/org/freedesktop/login1", "org.freedesktop.login1.Manager")
_PROPERTIES = (
    *("Docked", "HandleLidSwitchDocked", "OnExternalPower", "HandleLidSwitchExternalPower"),
    "HandleLidSwitch",
)


def closing_stops_work() -> bool:
    """Return whether the machine has a lid, and as it is set up now, sleeps when that is closed."""
    return _mac_sleeps() if sys.platform == "darwin" else _logind_sleeps()


def _mac_sleeps() -> bool:
    """Return whether closing the lid puts this Mac to sleep.

    It stays awake with an external display, or after `pmset disablesleep 1`.
    """
    listing = output_of(["ioreg", "-r", "-c", "IOPMrootDomain", "-d", "1"]) or ""
    flags = dict(re.findall(r'"(\w+)" = (Yes|No)$', listing, re.MULTILINE))
    return flags.get("AppleClamshellCausesSleep") == "Yes" and flags.get("SleepDisabled") != "Yes"


def _logind_sleeps() -> bool:
    """Return whether closing the lid makes systemd-logind stop this machine.

    It has an action for a docked laptop, one for mains power, and a general one.
    """
    if not any(_LINUX_LIDS.glob("*")):
        return False
    answer = output_of(["busctl", "get-property", *_LOGIND, *_PROPERTIES]) or ""
    values = re.findall(r'^[bs] "?([\w-]*)"?$', answer, re.MULTILINE)
    if len(values) != len(_PROPERTIES):
        return False
    is_docked, when_docked, is_on_mains, when_on_mains, action = values
    if is_docked == "true":
        action = when_docked
    elif is_on_mains == "true" and when_on_mains:
        action = when_on_mains
    return action not in ("ignore", "lock")
