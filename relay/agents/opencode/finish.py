"""Why OpenCode's last answer ended. Over ACP it calls a cut the end of its turn, so its record is asked."""

import json
import subprocess
import tempfile
from itertools import takewhile

ACP_NAME = "OpenCode"


def was_cut(acp_command: list[str], session: str) -> bool:
    command = [*takewhile(lambda word: word != "acp", acp_command), "export", session]
    with tempfile.TemporaryFile() as record:
        subprocess.run(command, stdin=subprocess.DEVNULL, stdout=record, check=True)
        record.seek(0)
        return bool(json.load(record)["messages"][-1]["info"].get("finish") != "stop")
