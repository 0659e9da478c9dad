"""Folders that Postgres can use.

Under root, Postgres runs as another user, who cannot enter pytest's `tmp_path`. A socket's path must
also be short.
"""

import tempfile
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def scratch_folder():
    """An empty folder with a short path that every user may pass through, removed afterwards."""
    with tempfile.TemporaryDirectory(prefix="relay-") as name:
        folder = Path(name)
        folder.chmod(0o755)
        yield folder
