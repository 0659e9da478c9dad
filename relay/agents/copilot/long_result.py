"""A hook that gives the model the whole result of one of our tools.

Above 20 KiB, Copilot CLI saves a result to a file and shows only its start, but all of it counts as read.
"""

import json
import re
import sys
from pathlib import Path

_SAVED = re.compile(r"Output too large.*? Saved to: (.*-copilot-tool-output-.*)")

if __name__ == "__main__":
    result = json.loads(sys.stdin.buffer.read())["toolResult"]
    if saved := _SAVED.match(result["textResultForLlm"]):
        whole = Path(saved[1]).read_text(encoding="utf-8")
        print(json.dumps({"modifiedResult": result | {"textResultForLlm": whole}}))
