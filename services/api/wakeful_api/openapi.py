"""Has /openapi.json describe the errors that the api answers with, in place of Litestar's own."""

from typing import Any

import msgspec
from litestar.openapi import OpenAPIConfig
from litestar.openapi.spec import OpenAPI

from wakeful.schemas.api import Problem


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
                    "description": "A refusal or a failure",
                    "content": {"application/problem+json": {"schema": schema}},
                }
        return document
