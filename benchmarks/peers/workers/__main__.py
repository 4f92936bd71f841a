"""Answer JSON-RPC with one system's library: python -m benchmarks.peers.workers MODULE STORE"""

import json
import os
import sys
import time
from importlib import import_module

# Libraries print, so the replies keep the real output to themselves.
replies = os.fdopen(os.dup(1), "w")
os.dup2(2, 1)

library = import_module(f"{__package__}.{sys.argv[1]}").Library(sys.argv[2])
for line in sys.stdin:
    request = json.loads(line)
    method = getattr(library, request["method"])
    started = time.perf_counter()
    value = method(**request["params"])
    result = {"seconds": time.perf_counter() - started, "value": value}
    print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}), file=replies, flush=True)
library.close()
