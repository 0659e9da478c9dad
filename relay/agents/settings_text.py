"""Reading an agent's settings file."""

import os
from pathlib import Path

from relay.client.errors import RelayError


def check_folders(path: Path) -> None:
    for each in path.parents:
        if os.path.isfile(each):  # noqa: PTH113  `Path` raises where it may not look.
            raise RelayError(f"{each} is a file, and must be a folder. Move it away, and repeat this.")


def text_of(path: Path) -> str | None:
    """A settings file as it is, with its line ends and any BOM. None if there is none."""
    try:
        return path.read_bytes().decode()
    except FileNotFoundError:
        return None
    except IsADirectoryError:
        raise RelayError(f"{path} is a folder, and must be a file. Move it away, and repeat this.") from None
    except OSError as error:
        check_folders(path)
        raise RelayError(f"Cannot read {path}: {error.strerror}. Mend that, and repeat this.") from None
    except UnicodeDecodeError:
        raise RelayError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
