"""Where a relay keeps its data when RELAY_DATA_DIR is not set."""

import os
import sys
from pathlib import Path


def default_data_dir() -> Path:
    # Under root, Postgres runs as another user, who cannot enter root's home.
    if sys.platform != "win32" and os.geteuid() == 0:
        return Path("/var/lib/council-relay")
    import platformdirs

    return platformdirs.user_data_path("council-relay")
