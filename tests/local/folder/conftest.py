import pytest

from wellkept.local.folder import checkout
from wellkept.memory.history.runs import start_run


class Workplace:
    """A checked-out folder, synced in this process by the code that `wellkept sync` calls."""

    def __init__(self, memory, root, **run):
        self.root = root
        self.run = memory._client.call(start_run, **run).run
        self._memory = memory
        checkout.create(memory._client.with_caller(run=self.run), root)

    def __truediv__(self, name):
        return self.root / name

    def write(self, name, content):
        (self / name).parent.mkdir(parents=True, exist_ok=True)
        (self / name).write_bytes(content.encode() if isinstance(content, str) else content)

    def read(self, name):
        return (self / name).read_bytes().decode()

    def everything(self):
        return "".join(f"{path} {path.read_text(errors='replace')}" for path in self.root.rglob("*") if path.is_file())

    def report(self):
        folder = checkout.reopen(self._memory._client, self.root)
        with folder.locked():
            return folder.sync()

    def sync(self):
        return {item.path: item.status for item in self.report().items}


@pytest.fixture
def check_out(tmp_path_factory):
    return lambda memory, **run: Workplace(memory, tmp_path_factory.mktemp("checkout") / "memory", **run)
