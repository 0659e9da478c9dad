from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, Field

from relay.server.platform.shapes import Input, Name, Natural, Omittable
from relay.shared.sizes import parse_bytes


def _trimmed(name: str) -> str:
    if not name.strip():
        raise ValueError("must not be blank")
    return name.strip()


def _from_text(size: object) -> object:
    return parse_bytes(size) if isinstance(size, str) else size


Label = Annotated[Name, AfterValidator(_trimmed)]
RetentionDays = Annotated[int, Field(ge=1, le=36500)]
Size = Annotated[Natural | None, BeforeValidator(_from_text, json_schema_input_type=Natural | str | None)]


class TenantLimits(Input):
    """Null is no limit."""

    max_machines: Natural | None = None
    max_rooms: Natural | None = None
    max_bytes: Annotated[
        Size, Field(description="Of entries' content, in UTF-8: 5000, `10MB` or `1GiB`.")
    ] = None
    retention_days: RetentionDays | None = None


class TenantCreation(TenantLimits):
    name: Label


class TenantChange(TenantLimits):
    """What is left out stays as it is, and null removes a limit."""

    name: Omittable[Label] = None
