"""Describes a Compose service's container in the format of the OCI runtime specification.

Docker's seccomp and AppArmor profiles are left out. Its masking of /proc is kept, and that alone
stops bubblewrap.
"""

import shutil

_UNDERSTOOD_KEYS = {
    *("build", "image", "command", "entrypoint", "environment", "user", "init", "healthcheck"),
    *("cap_add", "cap_drop", "security_opt", "volumes", "configs", "ports", "networks"),
    *("depends_on", "deploy", "stop_grace_period"),
    # These two have no effect here.
    *("restart", "logging"),
}
_DEFAULT_CAPABILITIES = {
    *("AUDIT_WRITE", "CHOWN", "DAC_OVERRIDE", "FOWNER", "FSETID", "KILL", "MKNOD"),
    *("NET_BIND_SERVICE", "NET_RAW", "SETFCAP", "SETGID", "SETPCAP", "SETUID", "SYS_CHROOT"),
}
_FILE_SYSTEMS = [
    ("/proc", "proc", ["nosuid", "noexec", "nodev"]),
    ("/sys", "sysfs", ["nosuid", "noexec", "nodev", "ro"]),
    ("/dev", "tmpfs", ["nosuid", "mode=755"]),
    ("/dev/pts", "devpts", ["nosuid", "noexec", "newinstance", "ptmxmode=0666"]),
    ("/dev/shm", "tmpfs", ["nosuid", "noexec", "nodev", "mode=1777"]),
]
_INIT = "/sbin/docker-init"


def runtime_config(name, service, image, root, binds):
    """Return config.json for a container whose files are in `root`, in the network `name`."""
    assert set(service) <= _UNDERSTOOD_KEYS, f"Teach this module {set(service) - _UNDERSTOOD_KEYS}."
    command = [*(service.get("entrypoint") or image.get("Entrypoint", [])), *service["command"]]
    if service.get("init"):
        # Docker's init is tini.
        command, binds = [_INIT, "--", *command], binds | {_INIT: shutil.which("tini-static")}
    accounts = [line.split(":") for line in (root / "etc/passwd").read_text().splitlines()]
    user = service.get("user") or image.get("User") or "root"
    _, _, uid, gid, _, home, _ = next(account for account in accounts if account[0] == user)
    variables = {"HOME": home, "HOSTNAME": name} | dict(v.split("=", 1) for v in image["Env"])
    variables |= {k: v for k, v in service.get("environment", {}).items() if v is not None}
    options = service.get("security_opt", [])
    linux = {"namespaces": [{"type": kind} for kind in ("pid", "mount", "ipc", "uts")]}
    linux["namespaces"].append({"type": "network", "path": f"/run/netns/{name}"})
    if "systempaths=unconfined" not in options:
        linux["maskedPaths"] = ["/proc/kcore", "/proc/keys", "/proc/timer_list"]
        linux["readonlyPaths"] = ["/proc/sys", "/proc/sysrq-trigger"]
    mounts = [(point, kind, kind, flags) for point, kind, flags in _FILE_SYSTEMS]
    mounts += [(point, "bind", str(source), ["rbind"]) for point, source in binds.items()]
    fields = ("destination", "type", "source", "options")
    return {
        "ociVersion": "1.0.2",
        "hostname": name,
        "root": {"path": str(root)},
        "mounts": [dict(zip(fields, mount, strict=True)) for mount in mounts],
        "linux": linux,
        "process": {
            "args": command,
            "env": [f"{key}={value}" for key, value in variables.items()],
            "cwd": image.get("WorkingDir") or "/",
            "user": {"uid": int(uid), "gid": int(gid), "additionalGids": [int(gid)]},
            "capabilities": _capabilities(service, is_root=uid == "0"),
            "noNewPrivileges": "no-new-privileges:true" in options,
        },
    }


def _capabilities(service, *, is_root):
    dropped = set(service.get("cap_drop", []))
    kept = set() if "ALL" in dropped else _DEFAULT_CAPABILITIES - dropped
    names = [f"CAP_{name}" for name in sorted(kept | set(service.get("cap_add", [])))]
    return dict.fromkeys(["bounding", *(["effective", "permitted"] if is_root else [])], names)
