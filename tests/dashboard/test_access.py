"""Who may use the api and the dashboard: tokens, sessions, origins and redaction."""

import functools
import json
import re
from uuid import UUID

import pytest
from litestar.routes import HTTPRoute

from tests.support.stack import TOKEN

PUBLIC_PATHS = {
    "/healthz",
    "/readyz",
    "/sign-in",
    "/static/{name:str}",
    "/static/{version:str}/{name:str}",
}
SECRETS = {
    "notify": ["nowhere://hush1"],
    "env": ["PLAIN", "DEPLOY=hush2"],
    "model_url": "https://me:hush3@models.example.com/v1",
    "coder_command": "API_KEY='hush4 hush5' code --api-key hush6",
}


@functools.cache
def list_routes():
    """Return every method and path in the app, including those that /openapi.json omits."""
    from wakeful_api.app import create_app
    from wakeful_api.backend import Backend

    table = create_app(Backend(None, ""), TOKEN).routes
    assert all(isinstance(route, HTTPRoute) for route in table)
    return sorted((method, route.path) for route in table for method in route.methods)


def fill_path(path, project="1"):
    path = path.replace("{project:str}", project).replace("{id:uuid}", str(UUID(int=1)))
    return re.sub(r"{.*?}", "1", path)


def bearer(token):
    return {"Authorization": f"Bearer {token}"}


def sign_in(client, **body):
    """Sign the client in, and return the CSRF header that its changes need."""
    return {"X-CSRF-Key": client.post("/sign-in", json=body).raise_for_status().json()["csrf_key"]}


@pytest.mark.parametrize(
    "headers",
    [{}, bearer("wakeful_wrong"), {"Authorization": "Bearer é".encode()}, {"Cookie": "{}=wrong"}],
    ids=["none", "wrong", "not ASCII", "cookie"],
)
def test_every_route_but_health_and_sign_in_refuses_a_missing_token(stranger, headers):
    if "Cookie" in headers:
        headers = {"Cookie": headers["Cookie"].format(f"wakeful-{stranger.base_url.port}")}
    guarded = [(method, path) for method, path in list_routes() if path not in PUBLIC_PATHS]
    assert {("GET", "/openapi.json"), ("GET", "/metrics"), ("GET", "/")} < set(guarded)
    for method, path in guarded:
        assert stranger.request(method, fill_path(path), headers=headers).status_code == 401, path
    assert stranger.post("/sign-in", headers=headers).status_code == 401
    for path in ("/healthz", "/readyz", "/sign-in", "/static/style.css"):
        assert stranger.get(path, headers=headers).status_code == 200
    assert stranger.get("/static/..%2Fpages.py").status_code == 404


def test_a_read_only_token_changes_nothing(project, stranger, add_token):
    headers = bearer(add_token("watcher", read_only=True))
    allowed = {
        (method, path)
        for method, path in list_routes()
        if method not in ("GET", "OPTIONS") and path not in PUBLIC_PATHS
        if stranger.request(method, fill_path(path, project.name), headers=headers).status_code
        != 403
    }
    assert allowed == {("POST", "/sign-out"), ("POST", "/v1/sign-in-codes")}
    assert stranger.get("/v1/tokens", headers=headers).status_code == 403
    assert stranger.get("/metrics", headers=headers).status_code == 200

    code = stranger.post("/v1/sign-in-codes", headers=headers).json()["code"]
    key = sign_in(stranger, code=code)
    refused = stranger.post(f"/v1/projects/{project.name}/activate", headers=key)
    assert refused.json()["detail"] == 'The token "watcher" is read-only.'
    assert project.events() == []


def test_secret_settings_reach_neither_a_read_only_token_nor_a_browser(
    project, stranger, add_token
):
    project.add("1")
    project.set(**SECRETS)
    sign_in(stranger, token=TOKEN)
    for headers in (bearer(add_token("watcher", read_only=True)), {}):
        for method, path in list_routes():
            if method == "GET":
                response = stranger.get(fill_path(path, project.name), headers=headers)
                assert response.status_code < 500 and "hush" not in response.text, path
        shown = stranger.get(f"/v1/projects/{project.name}", headers=headers).json()["settings"]
        assert (shown["notify"], shown["env"]) == (["nowhere://…"], ["PLAIN", "DEPLOY=…"])
    assert SECRETS.items() <= project.get()["settings"].items()


def test_events_name_the_token_that_acted(project, stranger, add_token):
    tasks, token = f"/v1/projects/{project.name}/tasks", add_token("ci")
    project.add("first")
    stranger.post(tasks, json={"title": "Second"}, headers=bearer(token))
    stranger.post(tasks, json={"title": "Third"}, headers=sign_in(stranger, token=token))
    actors = [(event["actor"], event["data"]["by"]) for event in project.events()]
    assert actors == [("user", "owner"), ("user", "ci"), ("user", "ci")]


def test_the_log_says_who_added_and_revoked_a_token(stack, stranger, add_token):
    stranger.delete("/v1/tokens/passing", headers=bearer(add_token("passing")))
    lines = map(json.loads, stack.api.log.read_text().splitlines())
    logged = [(line["event"], line["by"]) for line in lines if line.get("name") == "passing"]
    assert logged == [("token.added", "owner"), ("token.revoked", "passing")]


def test_no_secret_is_stored_in_plain_text(stack, stranger, add_token):
    token = add_token("ci")
    sign_in(stranger, token=token)
    code = stranger.post("/v1/sign-in-codes", headers=bearer(token)).json()["code"]
    rows = stack.sql("SELECT * FROM tokens JOIN sign_ins ON token = id")
    assert len(rows) == 2
    assert not any(secret in str(rows) for secret in (token, code, *stranger.cookies.values()))


@pytest.mark.parametrize(("name", "status"), [("ci", 409), ("owner", 409), ("a/b", 400), ("", 400)])
def test_a_token_name_that_is_taken_or_invalid_is_refused(stack, add_token, name, status):
    add_token("ci")
    assert stack.http.post(f"{stack.api.url}/v1/tokens", json={"name": name}).status_code == status


def test_revoking_ends_the_token_its_sessions_its_codes_and_its_feeds(
    stack, project, stranger, add_token
):
    token, feed = add_token("ci"), f"/v1/projects/{project.name}/events"
    code = stranger.post("/v1/sign-in-codes", headers=bearer(token)).json()["code"]
    sign_in(stranger, token=token)
    live = {"Accept": "text/event-stream"}
    with (
        stranger.stream("GET", feed, headers=live | bearer(token)) as by_token,
        stranger.stream("GET", feed, headers=live) as by_session,
    ):
        assert by_token.status_code == by_session.status_code == 200
        assert stack.http.delete(f"{stack.api.url}/v1/tokens/ci").status_code == 204
        project.add("afterwards")
        for response in (by_token, by_session):
            assert not any("afterwards" in line for line in response.iter_lines())
    add_token("ci")
    assert stranger.get(feed, headers=bearer(token)).status_code == 401
    assert stranger.get(feed).status_code == 401
    assert stranger.post("/sign-in", json={"code": code}).status_code == 401


def test_a_sign_in_code_works_once_expires_and_cannot_be_used_as_a_session(stack, stranger):
    used, old = (stack.http.post(f"{stack.api.url}/v1/sign-in-codes").json()["code"] for _ in "ab")
    as_cookie = {"Cookie": f"wakeful-{stranger.base_url.port}={used}"}
    assert stranger.get("/", headers=as_cookie).status_code == 401
    sign_in(stranger, code=used)
    assert stranger.post("/sign-in", json={"code": used}).status_code == 401
    stack.sql("UPDATE sign_ins SET expires_at = expires_at - interval '5 minutes'")
    assert stranger.post("/sign-in", json={"code": old}).status_code == 401
    assert stranger.get("/").status_code == 200
    stack.sql("UPDATE sign_ins SET expires_at = expires_at - interval '7 days'")
    assert stranger.get("/").status_code == 401


def test_the_cookie_is_hidden_from_scripts_and_other_sites_and_names_its_port(stranger):
    def cookie(**headers):
        response = stranger.post("/sign-in", json={"token": TOKEN}, headers=headers)
        first, *rules = response.headers["Set-Cookie"].lower().split("; ")
        return first.partition("=")[0], set(rules)

    name, rules = cookie()
    assert name == f"wakeful-{stranger.base_url.port}"
    assert {"httponly", "samesite=strict"} <= rules and "secure" not in rules
    name, rules = cookie(Host="localhost", Origin="https://localhost")
    assert name == "wakeful" and "secure" in rules


def test_a_cookie_alone_or_from_another_origin_changes_nothing(project, stranger):
    activate = f"/v1/projects/{project.name}/activate"
    earlier_key, key = sign_in(stranger, token=TOKEN), sign_in(stranger, token=TOKEN)
    for headers in (
        {},
        earlier_key,
        key | {"Origin": "http://127.0.0.1"},
        key | {"Origin": "null"},
    ):
        assert stranger.post(activate, headers=headers).status_code == 403
    elsewhere = {"Origin": "https://example.com"}
    assert stranger.post("/sign-in", json={"token": TOKEN}, headers=elsewhere).status_code == 403
    assert project.events() == []
    assert stranger.post(activate, headers=key).status_code == 200


def test_signing_out_ends_the_session_itself(stranger):
    key = sign_in(stranger, token=TOKEN)
    ((name, session),) = stranger.cookies.items()
    stranger.post("/sign-out", headers=key).raise_for_status()
    assert not stranger.cookies
    assert stranger.get("/", headers={"Cookie": f"{name}={session}"}).status_code == 401


def test_a_session_needs_a_known_host_name_and_ends_when_the_owner_token_changes(stack, stranger):
    sign_in(stranger, token=TOKEN)
    ((name, session),) = stranger.cookies.items()
    port = stranger.base_url.port

    def status(path, host, **headers):
        headers = {"Host": f"{host}:{port}", "Cookie": f"{name}={session}", **headers}
        return stranger.get(path, headers=headers).status_code

    for path in ("/sign-in", "/", "/v1/projects"):
        hosts = ("localhost", "[::1]", "wakeful.example.com", "localhost.example.com")
        assert [status(path, host) for host in hosts] == [200, 200, 421, 421]
    assert status("/v1/projects", "api", **bearer(TOKEN)) == status("/healthz", "api") == 200

    stack.api.restart(WAKEFUL_PUBLIC_HOSTS="a.example, Wakeful.example.com", WAKEFUL_TOKEN="other")
    try:
        assert status("/sign-in", "wakeful.example.com") == 200
        assert status("/sign-in", "example.com") == 421
        assert status("/", "localhost") == 401
    finally:
        stack.api.restart()


def test_every_response_has_the_security_headers(stranger):
    for path in ("/sign-in", "/", "/nowhere", "/static/icon.svg", "/healthz"):
        headers = stranger.get(path).headers
        assert "default-src 'none'" in headers["Content-Security-Policy"]
        assert "unsafe" not in headers["Content-Security-Policy"]
        assert headers["X-Content-Type-Options"] == "nosniff"


def test_a_body_is_bounded_even_when_it_does_not_say_its_length(stack, project, stranger):
    assert stranger.post("/sign-in", content=iter([b" " * 5000])).status_code == 413
    assert project.request("POST", "tasks", content=iter([b" " * 2**19] * 3)).status_code == 413
