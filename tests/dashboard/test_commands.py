"""The commands `wakeful open` and `wakeful token`."""

import json
import re
import signal
from contextlib import suppress
from urllib.parse import parse_qsl, urlsplit

import httpx
import psutil
import pytest

from tests.dashboard.test_access import sign_in
from tests.support.stack import TOKEN
from tests.support.user import User
from tests.support.waiting import until


@pytest.fixture
def user(tmp_path):
    user = User(tmp_path / "user", tmp_path / "home")
    for name in ("DISPLAY", "WAYLAND_DISPLAY"):
        user.variables.pop(name, None)
    user.variables["BROWSER"] = "false"
    yield user
    user.clean_up()


def fetch_first_page(url):
    """Sign in as the sign-in page's script would, and return the page that it then opens."""
    address = urlsplit(url)
    params = dict(parse_qsl(address.fragment))
    with httpx.Client(base_url=f"http://{address.netloc}", trust_env=False) as browser:
        browser.post(address.path, json={"code": params["code"]}).raise_for_status()
        path = f"/projects/{params['project']}" if "project" in params else "/"
        return browser.get(path).raise_for_status().text


@pytest.mark.stack
@pytest.mark.extended
def test_open_starts_no_engine_and_keeps_the_api_up_until_ctrl_c(user):
    opened = user.folder / "opened"
    user.variables["BROWSER"] = f"""sh -c 'echo "$0" > {opened}' %s"""
    command = user.start("open")
    url = until(lambda: opened.exists() and opened.read_text()).strip()
    assert "No projects yet" in fetch_first_page(url)
    running = []
    for process in user.processes():
        with suppress(psutil.Error):
            running += process.cmdline()
    assert "wakeful_api" in running and "wakeful_engine" not in running

    assert "open in your browser" in command.stdout.readline()
    assert "Ctrl-C" in command.stdout.readline()
    command.send_signal(signal.SIGINT)
    user.finish(command, status=130)
    until(lambda: not user.processes())


@pytest.mark.stack
@pytest.mark.extended
def test_after_a_run_open_lands_what_is_approved_and_merges_it(user):
    user.configure(autonomy="manual")
    user.write("TODO.md", "- [ ] One\n")
    user.repository.commit({})
    user.run("run", "TODO.md")
    command = user.start("open", "--json")
    address = urlsplit(json.loads("".join(iter(command.stdout.readline, "}\n")) + "}")["url"])
    params = dict(parse_qsl(address.fragment))
    review = f"/projects/{params['project']}/review"
    with httpx.Client(base_url=f"http://{address.netloc}", trust_env=False) as browser:
        browser.headers.update(sign_in(browser, code=params["code"]))
        shown = browser.get(review, follow_redirects=True).text
        browser.post(re.findall(r'"(/v1/\S+/approve)"', shown)[0]).raise_for_status()
        fields = r'name="(base|offered)" value="(.*?)"'
        offer = until(lambda: dict(re.findall(fields, browser.get(f"{review}?step=merge").text)))
        browser.post(review.replace("/review", "/merge"), json=offer).raise_for_status()
        until(lambda: "one.txt" in user.repository.files("main"))


def test_a_token_is_added_opens_the_dashboard_and_is_revoked(stack, project, user):
    user.variables |= {"WAKEFUL_API_URL": stack.api.url, "WAKEFUL_TOKEN": TOKEN}
    token = user.finish(user.start("token", "add", "wall", "--read-only"))[0].strip()
    listed = user.run_json("token", "list")
    assert [(t["name"], t["read_only"]) for t in listed] == [("owner", False), ("wall", True)]
    assert token not in json.dumps(listed)

    user.variables["WAKEFUL_TOKEN"] = token
    url = user.run("open", cwd=project.repository.path).split()[-1]
    assert token not in url
    assert f"Overview of {project.name}" in fetch_first_page(url)
    assert "<b>wall</b>, read-only" in fetch_first_page(user.run_json("open")["url"])

    user.variables["WAKEFUL_TOKEN"] = TOKEN
    assert user.run_json("token", "revoke", "wall") == {"revoked": "wall"}
    assert 'no token "wall"' in user.run("token", "revoke", "wall", status=1)
