"""FastAPI, whose OpenAPI document names the key."""

from typing import Any

from fastapi import FastAPI


class App(FastAPI):
    def openapi(self) -> dict[str, Any]:
        """Adds the key, which FastAPI does not know of because the guard checks it."""
        document = super().openapi()
        document["components"]["securitySchemes"] = {"key": {"type": "http", "scheme": "bearer"}}
        document["security"] = [{"key": []}]
        return document
