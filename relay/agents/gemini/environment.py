"""What Gemini CLI leaves of its environment for a command that it starts."""

import os
import re

_SECRET_NAME = re.compile(
    "TOKEN|SECRET|PASSWORD|PASSWD|KEY|AUTH|CREDENTIAL|CREDS|PRIVATE|CERT", re.IGNORECASE
)
_URL_WITH_PASSWORD = re.compile(r"(https?|ftp|smtp)://[^:\s]+:[^@\s]+@", re.IGNORECASE)


def redacted() -> dict[str, str]:
    """It drops a few more, which no command of ours reads."""
    return {
        name: value
        for name, value in os.environ.items()
        if not (_SECRET_NAME.search(name) or _URL_WITH_PASSWORD.search(value))
    }
