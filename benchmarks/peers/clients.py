"""How to write and search in each system, and how to tell that it worked."""

import json
import re
from pathlib import Path
from typing import Any

from benchmarks.peers.install import Package
from benchmarks.peers.rpc import Failure, Process

LIMIT = 10


class Client:
    interface: str
    process: Process

    def write(self, text: str) -> float:
        """Seconds until a new note is acknowledged."""
        stored, seconds = self._write(text)
        if not stored:
            raise Failure(f"this was not stored as a new note: {text}")
        return seconds

    def _write(self, text: str) -> tuple[bool, float]:
        raise NotImplementedError

    def search(self, query: str, *, best: bool = False, limit: int = LIMIT) -> tuple[list[str], float]:
        """The hits' texts and the seconds taken, in the default mode or in the one with the best recall."""
        raise NotImplementedError


class Library(Client):
    """The worker times its own calls, so the pipe to it is not counted."""

    interface = "Python"

    def __init__(self, package: Package, store: Path, **settings: str) -> None:
        self.process = package.worker(store, **settings)

    def call(self, method: str, **params: Any) -> tuple[Any, float]:
        result, _ = self.process.call(method, params, patience=7200)
        return result["value"], result["seconds"]

    def _write(self, text: str) -> tuple[bool, float]:
        return self.call("write", text=text)

    def search(self, query: str, *, best: bool = False, limit: int = LIMIT) -> tuple[list[str], float]:
        return self.call("search", query=query, limit=limit)


class Server(Client):
    interface = "MCP"
    command: tuple[str, ...]

    def __init__(self, package: Package, store: Path) -> None:
        self.process = package.start(store, *self.command)
        about = {"name": "benchmark", "version": "1"}
        self.process.call("initialize", {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": about})
        self.process.notify("notifications/initialized")

    def tool(self, name: str, **arguments: Any) -> tuple[str, float]:
        result, seconds = self.process.call("tools/call", {"name": name, "arguments": arguments})
        text = "".join(part["text"] for part in result["content"])
        if result.get("isError") or text.startswith("Error"):
            raise Failure(f"{name} failed: {text}")
        return text, seconds


class Wellkept(Server):
    command = ("wellkept", "mcp")

    def _write(self, text: str) -> tuple[bool, float]:
        reply, seconds = self.tool("remember", text=text)
        return reply.startswith("Saved "), seconds

    def search(self, query: str, *, best: bool = False, limit: int = LIMIT) -> tuple[list[str], float]:
        reply, seconds = self.tool("search", query=query, limit=limit)
        return reply.split("\n- ")[1:], seconds


class Mempalace(Server):
    command = ("mempalace-mcp",)

    def _write(self, text: str) -> tuple[bool, float]:
        reply, seconds = self.tool("mempalace_add_drawer", wing="bench", room="notes", content=text)
        outcome = json.loads(reply)
        return outcome.get("success") and outcome.get("reason") != "already_exists", seconds

    def search(self, query: str, *, best: bool = False, limit: int = LIMIT) -> tuple[list[str], float]:
        mode = {"candidate_strategy": "union"} if best else {}
        reply, seconds = self.tool("mempalace_search", query=query, limit=limit, **mode)
        outcome = json.loads(reply)
        if "error" in outcome or outcome.get("vector_disabled"):
            raise Failure(f"mempalace_search failed, or ran without its vectors: {reply[:500]}")
        return [hit["text"] for hit in outcome["results"]], seconds


class MemoryService(Server):
    command = ("memory", "server")

    def _write(self, text: str) -> tuple[bool, float]:
        # Without a conversation id it refuses a note that is like an earlier one.
        reply, seconds = self.tool("memory_store", content=text, conversation_id="bench")
        return "stored successfully" in reply, seconds

    def search(self, query: str, *, best: bool = False, limit: int = LIMIT) -> tuple[list[str], float]:
        mode = {"mode": "hybrid"} if best else {}
        reply, seconds = self.tool("memory_search", query=query, limit=limit, **mode)
        return re.findall(r"^\d+\. (.*)", reply, re.MULTILINE), seconds
