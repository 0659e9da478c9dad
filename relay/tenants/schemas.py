from typing import Annotated

from pydantic import AfterValidator, Field

from relay.shapes import Input, Name, Natural, Omittable


def _trimmed(name: str) -> str:
    if not name.strip():
        raise ValueError("must not be blank")
    return name.strip()


Label = Annotated[Name, AfterValidator(_trimmed)]


class TenantLimits(Input):
    """Null is no limit."""

    max_machines: Natural | None = None
    max_rooms: Natural | None = None
    max_bytes: Annotated[Natural | None, Field(description="Of entries' content, in UTF-8.")] = None
    retention_days: Annotated[int, Field(ge=1, le=36500)] | None = None


class TenantCreation(TenantLimits):
    name: Label


class TenantChange(TenantLimits):
    """What is left out stays as it is, and null removes a limit."""

    name: Omittable[Label] = None
