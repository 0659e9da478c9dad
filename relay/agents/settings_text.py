"""Reading an agent's settings file."""

from pathlib import Path

from relay.client.errors import RelayError


def text_of(path: Path) -> str | None:
    """A settings file as it is, with its line ends and any BOM. None if there is none."""
    try:
        return path.read_bytes().decode()
    except FileNotFoundError:
        return None
    except OSError as error:
        raise RelayError(f"Cannot read {path}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise RelayError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
