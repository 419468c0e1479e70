"""The HTTP routes, by resource. A handler's docstring is its description in /openapi.json."""
