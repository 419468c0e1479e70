"""Lets a detached run outlive the user's login, where systemd would end it at logout."""

import json
import os
import shutil
import sys

from wakeful_cli.launcher.programs import output_of
from wakeful_cli.output import terminal

_IN_SCOPE = "_WAKEFUL_IN_SCOPE"
_RESTART = f"import json, os; a = json.loads(os.environ['{_IN_SCOPE}']); os.execv(a[0], a)"
_NEW_SCOPE = ["systemd-run", "--user", "--scope", "--quiet", "--collect", "--"]


def leave_login_session() -> None:
    """Start this command again in a systemd scope of its own, if that is possible and safe.

    Everything that it starts is then in that scope, which ends neither with the terminal nor with
    the session. It does end with the user's service manager, so that must be set to linger.
    """
    if os.environ.pop(_IN_SCOPE, None) or not shutil.which("loginctl"):
        return
    linger = output_of(["loginctl", "show-user", str(os.getuid()), "--property=Linger"])
    if linger == "Linger=no":
        # A scope would end at logout, whereas an ssh session's processes usually live on.
        terminal.warn(
            "systemd may end the run if you log out. To prevent that, run `loginctl enable-linger` "
            "once, before you start a run. Closing the terminal or locking the screen is safe."
        )
    elif linger and output_of([*_NEW_SCOPE, "true"]) is not None:
        # systemd-run may expand `$` in its arguments, so ours travel in the variable.
        variables = os.environ | {_IN_SCOPE: json.dumps([sys.executable, *sys.orig_argv[1:]])}
        os.execvpe("systemd-run", [*_NEW_SCOPE, sys.executable, "-P", "-c", _RESTART], variables)
