"""LOG_FORMAT=json."""

import json
import logging
import re
from datetime import UTC, datetime

_CHAT = re.compile(r"chat=(-?\d+)")


class JsonFormatter(logging.Formatter):
    """One object a line. The chat that a message opens with, and named arguments, become fields."""

    def format(self, record: logging.LogRecord) -> str:
        message = record.getMessage()
        fields: dict[str, object] = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname,
            "logger": record.name,
            "message": message,
        }
        if chat := _CHAT.match(message):
            fields["chat_id"] = int(chat[1])
        if isinstance(record.args, dict):
            fields |= {name: value for name, value in record.args.items() if f"%({name})" in str(record.msg)}
        if record.exc_info:
            fields["traceback"] = self.formatException(record.exc_info)
        return json.dumps(fields, default=str)
