"""Why OpenCode 1's last answer ended. Over ACP it calls a cut the end of its turn, so its record is asked."""

import json
import subprocess
import tempfile
from itertools import takewhile

from relay.agents.opencode.version import is_second


def hides_a_cut(acp_name: str, version: str) -> bool:
    return acp_name == "OpenCode" and not is_second(version)


def was_cut(acp_command: list[str], session: str) -> bool:
    command = [*takewhile(lambda word: word != "acp", acp_command), "export", session]
    with tempfile.TemporaryFile() as record:
        subprocess.run(command, stdin=subprocess.DEVNULL, stdout=record, check=True)
        record.seek(0)
        return bool(json.load(record)["messages"][-1]["info"].get("finish") != "stop")
