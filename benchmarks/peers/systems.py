"""The systems that are compared: each is a package, reached through one interface."""

from dataclasses import dataclass

from benchmarks.peers import clients


@dataclass(frozen=True)
class System:
    name: str
    package: str
    client: type[clients.Client]

    @property
    def is_peer(self) -> bool:
        return self.package != "wellkept"

    @property
    def label(self) -> str:
        return f"{self.package if self.is_peer else 'Wellkept'} ({self.client.interface})"


SYSTEMS = {
    system.name: system
    for system in [
        System("wellkept-mcp", "wellkept", clients.Wellkept),
        System("mempalace", "mempalace", clients.Mempalace),
        System("mcp-memory-service", "mcp-memory-service", clients.MemoryService),
        System("wellkept-python", "wellkept", clients.Library),
        System("mem0", "mem0", clients.Library),
    ]
}
