"""Checks an installed wheel. scripts/test-wheel runs it in an environment with nothing else."""

import importlib
import json
import os
import pkgutil
import re
import subprocess
import sys
from importlib.metadata import distribution
from pathlib import Path

import httpx

CHECKOUT = Path(__file__).parents[2]
PACKAGES = [path.parent for path in CHECKOUT.glob("[cs]*/**/wakeful*/__init__.py")]


def wakeful(*arguments):
    variables = {k: v for k, v in os.environ.items() if not k.startswith(("WAKEFUL_", "PYTHON"))}
    variables["WAKEFUL_HOME"] = str(Path("home").absolute())
    command = [Path(sys.executable).with_name("wakeful"), *arguments, "--json"]
    done = subprocess.run(command, env=variables, capture_output=True, text=True, timeout=200)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def the_wheel_has_every_file_and_its_licence():
    installed = {str(file) for file in distribution("wakeful").files}
    files = [(package, path) for package in PACKAGES for path in package.rglob("*.*")]
    wanted = {str(path.relative_to(top.parent)) for top, path in files if path.suffix != ".pyc"}
    assert len(PACKAGES) == 6
    assert wanted <= installed, wanted - installed
    assert any(name.endswith("/licenses/LICENSE") for name in installed)


def every_module_finds_what_it_imports():
    for package in PACKAGES:
        places = importlib.import_module(package.name).__path__
        assert Path(places[0]).is_relative_to(sys.prefix), places
        for module in pkgutil.walk_packages(places, f"{package.name}."):
            if not module.name.endswith("__main__"):
                importlib.import_module(module.name)


def the_demo_lands_two_tasks():
    statuses = [task["status"] for task in wakeful("demo")["tasks"]]
    assert statuses == ["done", "done", "blocked", "todo"], statuses


def the_dashboard_has_its_templates_and_static_files():
    stack = wakeful("up", "--detach")
    headers = {"Authorization": f"Bearer {stack['token']}"}
    with httpx.Client(base_url=stack["api_url"], headers=headers, trust_env=False) as http:
        page = http.get("/projects/demo/tasks/receipt", timeout=60).raise_for_status().text
        assert "receipt" in page
        static = set(re.findall(r'"(/static/[^"]+)"', page))
        assert {Path(path).suffix for path in static} >= {".css", ".js", ".svg"}, static
        for path in static:
            assert http.get(path, timeout=60).raise_for_status().content


try:
    the_wheel_has_every_file_and_its_licence()
    every_module_finds_what_it_imports()
    the_demo_lands_two_tasks()
    the_dashboard_has_its_templates_and_static_files()
finally:
    wakeful("down")
print("The wheel runs the demo and serves the dashboard.")
