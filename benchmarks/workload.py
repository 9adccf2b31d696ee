"""The work that every contender does."""

import os
import time
import uuid
from collections.abc import Callable
from typing import Any

from pydantic import BaseModel

Tool = Callable[..., Any]

SIZE = int(os.environ.get("PYWEBMCP_BENCH_SIZE", 1))  # Multiplies every large input.
PAGE_TOOLS = 200 * SIZE
ARGS = {"a": 2, "b": 3}
SUM = ARGS["a"] + ARGS["b"]
SCHEMA = {"type": "object", "properties": {"a": {"type": "integer"}, "b": {"type": "integer"}}, "required": ["a", "b"]}


async def add(a: int, b: int) -> int:
    return a + b


def call_id() -> str:
    """As the page makes them."""
    return f"{time.time_ns() // 10**6}{uuid.uuid4()}"


def add_sync(a: int, b: int) -> int:
    return a + b


class Address(BaseModel):
    city: str
    position: list[float]


class Record(BaseModel):
    id: int
    name: str
    tags: list[str]
    address: Address


async def echo(records: list[Record]) -> list[Record]:
    return records


def records(count: int) -> list[dict[str, Any]]:
    return [
        {"id": n, "name": f"Record {n}", "tags": ["a", "b"], "address": {"city": "Oslo", "position": [n / 4, 10.75]}}
        for n in range(count)
    ]


class Tools:
    """Names and descriptions. `first` is the tool that is called, and the one that `edit` changes."""

    def __init__(self, count: int = 1) -> None:
        self.descriptions = {f"tool_{n:04}": f"Add two whole numbers for ledger {n}." for n in range(count)}
        self.names = list(self.descriptions)
        self.first = self.names[0]
        self.edits = 0

    def edit(self) -> None:
        self.edits += 1
        self.descriptions[self.first] = f"Add two whole numbers, edition {self.edits}."


def document(head: str, body: str = "") -> str:
    # The empty icon spares a request that would compete with the measured ones.
    return f'<!doctype html><head><link rel="icon" href="data:,">{head}</head><body><h1>Ledgers</h1>{body}</body>'
