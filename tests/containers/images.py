"""Builds compose.yaml's images with buildah, on a machine that has no engine and no registry.

The images that a registry would supply are made from Debian's packages, and get the same tags.
"""

import hashlib
import json
import os
import re
import shutil
import ssl
import subprocess
import tempfile
from functools import cache
from pathlib import Path

from tests.support.compose import CACHE, ROOT, SECRETS, model

STORE = CACHE / "wakeful-test-image"
_BUILDAH = ("buildah", "--storage-driver=vfs", f"--root={STORE}/images", f"--runroot={STORE}/run")
_CERTIFICATES = "/usr/local/share/host-certificates.pem"


def buildah(*arguments):
    done = subprocess.run([*_BUILDAH, *arguments], stdout=subprocess.PIPE, text=True, check=True)
    return done.stdout.strip()


def tag_of(service):
    """Return the tag of a service's image. Services that are built alike share one."""
    if "build" not in service:
        return service["image"]
    arguments = {name: value for name, value in service["build"].get("args", {}).items() if value}
    return f"wakeful:{hashlib.sha256(json.dumps(arguments).encode()).hexdigest()[:12]}"


@cache
def configuration(tag):
    """Return the image's user, variables, entry point and working directory."""
    return json.loads(buildah("inspect", "--type=image", tag))["OCIv1"]["config"]


@cache
def files(tag):
    """Return a folder with the image's files. It is a full copy, kept until the next build."""
    kept = buildah("containers", "--quiet", f"--filter=ancestor={tag}").split()
    return buildah("mount", kept[0] if kept else buildah("from", "--pull-never", tag))


def _exists(tag):
    query = [*_BUILDAH, "inspect", "--type=image", tag]
    return subprocess.run(query, capture_output=True).returncode == 0


def _build(tag, file, context, arguments):
    options = ["--isolation=chroot", "--pull-never", f"--tag={tag}", f"--file={file}"]
    options += [f"--build-arg={name}={value}" for name, value in arguments.items()]
    subprocess.run([*_BUILDAH, "build", *options, context], check=True)


def _bootstrap(tag):
    """Make an image like Docker's Python image, of the Debian release that ends the tag."""
    container = buildah("from", "scratch")
    root = Path(buildah("mount", container))
    packages = "--include=ca-certificates,python3,python3-pip,python-is-python3"
    release = tag.rpartition("-")[2]
    subprocess.run(["debootstrap", "--variant=minbase", packages, release, root], check=True)
    version = re.search(r":(\d+\.\d+)", tag)[1]
    # Docker's image lets pip install outside a virtualenv. This fails if the versions differ.
    (root / f"usr/lib/python{version}/EXTERNALLY-MANAGED").unlink()
    shutil.rmtree(root / "var/cache/apt")
    # The build must trust what this machine trusts, in case packages come through a proxy.
    shutil.copy(ssl.get_default_verify_paths().cafile, f"{root}{_CERTIFICATES}")
    variables = dict.fromkeys(("SSL_CERT_FILE", "PIP_CERT", "NODE_EXTRA_CA_CERTS"), _CERTIFICATES)
    variables["PATH"] = "/usr/local/bin:/usr/local/sbin:/usr/sbin:/usr/bin:/sbin:/bin"
    buildah("config", *(f"--env={name}={value}" for name, value in variables.items()), container)
    buildah("commit", "--quiet", "--rm", container, tag)


def build_all():
    """Build Wakeful's image, and whichever of the other images an earlier run did not leave."""
    base = re.search(r"^FROM (\S+)", (ROOT / "Dockerfile").read_text(), re.MULTILINE)[1]
    if not _exists(base):
        _bootstrap(base)
    with tempfile.TemporaryDirectory() as folder:
        services = model(Path(folder), SECRETS | build_variables())["services"]
    for tag, service in {tag_of(service): service for service in services.values()}.items():
        if build := service.get("build"):
            file = Path(build["context"], build["dockerfile"])
            _build(tag, file, build["context"], build.get("args", {}))
        elif not _exists(tag):
            folder = Path(__file__).with_name("servers")
            name, version = re.match(r"(\w+):([\d.]+)", tag).groups()
            _build(tag, folder / f"{name}.Dockerfile", folder, {"BASE": base, "VERSION": version})
    buildah("rm", "--all")
    buildah("rmi", "--prune")


def build_variables():
    """Return the variables of the shell that add packages and coders to the image."""
    return {k: v for k, v in os.environ.items() if k.startswith("WAKEFUL_IMAGE_")}


if __name__ == "__main__":
    build_all()
