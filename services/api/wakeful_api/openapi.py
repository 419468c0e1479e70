"""Makes /openapi.json describe the api's problem responses, in place of Litestar's own errors."""

from typing import Any

import msgspec
from litestar.openapi import OpenAPIConfig
from litestar.openapi.spec import OpenAPI

from wakeful.schemas.response_bodies import Problem

PROBLEM_TYPE = "application/problem+json"


class ProblemOpenAPIConfig(OpenAPIConfig):
    def to_openapi_schema(self) -> OpenAPI:
        return _ProblemOpenAPI(**vars(super().to_openapi_schema()))


class _ProblemOpenAPI(OpenAPI):
    def to_schema(self) -> dict[str, Any]:
        document = super().to_schema()
        (schema,), schemas = msgspec.json.schema_components(
            [Problem], ref_template="#/components/schemas/{name}"
        )
        document["components"]["schemas"] |= schemas
        for path in document["paths"].values():
            for operation in path.values():
                operation["responses"].pop("400", None)
                operation["responses"]["default"] = {
                    "description": "The request was refused, or it failed",
                    "content": {PROBLEM_TYPE: {"schema": schema}},
                }
        return document
