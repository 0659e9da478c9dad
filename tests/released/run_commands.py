"""Run commands of whichever `relay` Python imports, one for each line of JSON, so that it loads only once."""

import json
import os
import sys
from unittest.mock import patch

from typer.testing import CliRunner

from relay.cli.main import app

if __name__ == "__main__":
    for line in sys.stdin:
        arguments, stdin, folder, environment = json.loads(line)
        os.chdir(folder)
        with patch.dict(os.environ, environment, clear=True):
            done = CliRunner().invoke(app, arguments, input=stdin, catch_exceptions=False)
        print(
            json.dumps({"exit_code": done.exit_code, "stdout": done.stdout, "stderr": done.stderr}),
            flush=True,
        )
