"""Closed-loop load from wrk."""

import json
import secrets
import subprocess
import tempfile
from pathlib import Path


def wrk(port, requests, connections, seconds, *, may_refuse=False):
    """Return `served`, its `rate`, `refused`, `p50_ms`, `p99_ms` and `max_ms`. Any error fails the run."""
    with tempfile.NamedTemporaryFile() as file:
        file.write(b"\0".join(requests))
        file.flush()
        options = ["-t1", f"-c{connections}", f"-d{seconds}s", "--timeout", "5s"]
        script = ["-s", Path(__file__).with_name("wrk.lua"), f"http://127.0.0.1:{port}"]
        command = ["wrk", *options, *script, "--", file.name, secrets.token_hex(6)]
        output = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    result = json.loads(output.splitlines()[-1])
    assert result["rate"] and not result["errors"] and (may_refuse or not result["refused"]), output
    return result
