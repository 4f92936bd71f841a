"""The server's log: a line of JSON for each event, which never holds a note's words."""

import json
import logging
import sys
import traceback
from pathlib import Path

from wellkept.model.times import now


def log(event: str, **fields: object) -> None:
    sys.stderr.write(json.dumps({"at": now().isoformat(timespec="milliseconds"), "event": event, **fields}) + "\n")


def log_exception(error: BaseException) -> None:
    """Log an exception's type and stack. Its message is left out, since it may quote the request."""
    frames = traceback.extract_tb(error.__traceback__)
    log("failure", type=type(error).__name__, stack=[f"{Path(it.filename).name}:{it.lineno}" for it in frames])


class JsonHandler(logging.Handler):
    """Writes libraries' messages to the same log, without their arguments."""

    def emit(self, record: logging.LogRecord) -> None:
        log("message", source=record.name, level=record.levelname.lower(), message=str(record.msg))
        if record.exc_info and record.exc_info[1]:
            log_exception(record.exc_info[1])
