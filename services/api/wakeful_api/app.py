"""Assembles the routes behind authentication, and reports errors as RFC 9457 problem details."""

import os
from http import HTTPStatus
from importlib.metadata import version
from types import ModuleType
from typing import Any

import structlog
from litestar import Litestar, Response, Router
from litestar.di import Provide
from litestar.exceptions import HTTPException, NotFoundException
from litestar.handlers import HTTPRouteHandler
from litestar.openapi.plugins import JsonRenderPlugin
from litestar.openapi.spec import Components, SecurityScheme
from litestar.types import ControllerRouterHandler

from wakeful.db.connection import DatabaseUnavailableError
from wakeful.foundation.errors import ConflictError, InvalidError, NotFoundError, WakefulError
from wakeful.foundation.text import storable
from wakeful.schemas.response_bodies import Problem
from wakeful_api.auth.authenticator import Authenticator
from wakeful_api.auth.middleware import (
    CSRF_HEADER,
    AnyRequest,
    AuthMiddleware,
    add_security_headers,
)
from wakeful_api.auth.redaction import redact_response
from wakeful_api.backend import Backend
from wakeful_api.dashboard import forms, pages, sign_in, static_files, task_pages
from wakeful_api.dashboard.rendering import render
from wakeful_api.openapi import PROBLEM_TYPE, ProblemOpenAPIConfig
from wakeful_api.routes import (
    agents,
    approvals,
    delivery,
    events,
    operations,
    planning,
    projects,
    reviewing,
    stories,
    tasks,
    tokens,
)
from wakeful_api.routes.paging import provide_page

_ERROR_STATUSES: dict[type, int] = {InvalidError: 400, NotFoundError: 404, ConflictError: 409}

log = structlog.get_logger()


def create_app(backend: Backend, token: str) -> Litestar:
    """Build the web application. `token` is the owner's token, WAKEFUL_TOKEN."""
    authenticator = Authenticator(backend.database, token)
    public_hosts = os.environ.get("WAKEFUL_PUBLIC_HOSTS", "").split(",")
    resources = _collect_handlers(projects, stories, tasks, agents, approvals, delivery, events)
    resources += _collect_handlers(planning, reviewing)
    by_project = Router("/projects", route_handlers=resources, after_request=redact_response)
    v1 = Router("/v1", route_handlers=[by_project, *_collect_handlers(tokens), operations.show_bus])
    private: list[ControllerRouterHandler] = [v1, operations.metrics, operations.describe]
    probes = [operations.health, operations.readiness]
    authenticated = Router("/", route_handlers=private, security=[{"token": []}])
    health = Router("/", route_handlers=probes, opt={"public": True})
    dashboard = Router(
        "/",
        route_handlers=_collect_handlers(pages, task_pages, forms, sign_in, static_files),
        opt={"page": True},
        include_in_schema=False,
        exception_handlers={Exception: _render_problem_page},
    )
    return Litestar(
        [authenticated, health, dashboard],
        dependencies={
            "backend": Provide(lambda: backend, sync_to_thread=False),
            "authenticator": Provide(lambda: authenticator, sync_to_thread=False),
            "page": Provide(provide_page),
        },
        middleware=[AuthMiddleware(authenticator, public_hosts)],
        before_send=[add_security_headers],
        exception_handlers={Exception: _build_problem, NotFoundException: _handle_unknown_route},
        request_max_body_size=2**20,
        logging_config=None,
        openapi_config=ProblemOpenAPIConfig(
            title="Wakeful",
            version=version("wakeful"),
            path="/openapi",
            # The other renderers load their pages from a CDN.
            render_plugins=[JsonRenderPlugin()],
            use_handler_docstrings=True,
            operation_id_creator=lambda handler, *_: handler.handler_name,
            components=Components(
                security_schemes={"token": SecurityScheme("http", scheme="bearer")}
            ),
        ),
    )


def _collect_handlers(*modules: ModuleType) -> list[HTTPRouteHandler]:
    """Return every route handler in these modules, so that a new one needs no registering."""
    members = (member for module in modules for member in vars(module).values())
    return [member for member in members if isinstance(member, HTTPRouteHandler)]


def _handle_unknown_route(request: AnyRequest, error: Exception) -> Response[Any]:
    in_browser = "text/html" in request.headers.get("Accept", "")
    not_found = NotFoundError("There is nothing at this address.")
    return (_render_problem_page if in_browser else _build_problem)(request, not_found)


def _render_problem_page(request: AnyRequest, error: Exception) -> Response[Any]:
    """Show an error as a page. Forms are sent by script, so they get the problem as JSON."""
    response = _build_problem(request, error)
    if request.method != "GET":
        return response
    problem = response.content
    template = "sign_in" if problem.status == 401 else "problem"
    page = render(template, problem.status, problem=problem)
    page.headers.update(response.headers)
    return page


def _build_problem(request: AnyRequest, error: Exception) -> Response[Problem]:
    headers = None
    if type(error) in _ERROR_STATUSES:
        status, detail = _ERROR_STATUSES[type(error)], str(error)
        if isinstance(error, WakefulError) and CSRF_HEADER in request.headers:
            detail = detail.removesuffix(error.cli_hint).rstrip()
    elif isinstance(error, DatabaseUnavailableError):
        status, detail = 503, f"Postgres cannot be used just now: {error}"
    elif isinstance(error, HTTPException) and error.status_code < 500:
        status, detail, headers = error.status_code, error.detail, error.headers
        if isinstance(error.extra, list):
            detail = "; ".join(f"{e.get('key')}: {e.get('message')}" for e in error.extra) or detail
    elif isinstance(error, UnicodeDecodeError | RecursionError):
        status, detail = 400, "The body is not JSON in UTF-8, or is nested too deeply."
    else:
        log.error("request failed", path=request.scope["path"], exc_info=error)
        status, detail = 500, "An unexpected error occurred. See the api's log for details."
    body = Problem(title=HTTPStatus(status).phrase, status=status, detail=storable(detail))
    return Response(body, status_code=status, media_type=PROBLEM_TYPE, headers=headers)
