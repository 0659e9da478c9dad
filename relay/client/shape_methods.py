"""What the generated classes of `shapes.py` can do. A class `XMethods` here becomes a base of `X` there."""

from collections.abc import Mapping, Sequence
from dataclasses import MISSING, Field, FrozenInstanceError, dataclass, field, fields
from functools import cache
from threading import RLock
from typing import Any, ClassVar, Self, dataclass_transform, get_args, get_origin


class _FieldsOnFirstUse:
    """Makes its class a dataclass, which replaces this. A command uses few of the shapes."""

    _lock = RLock()

    def __get__(self, _: object, shape: type) -> Any:
        with self._lock:
            if vars(shape)["__dataclass_fields__"] is self:
                dataclass(init=False, repr=False, eq=False, kw_only=True)(shape)
        return vars(shape)["__dataclass_fields__"]


@dataclass_transform(kw_only_default=True, frozen_default=True, field_specifiers=(field,))
class _Frozen:
    """Each subclass is a dataclass that cannot be changed.

    Its methods are written once, because having them compiled for each class slows every start.
    """

    __dataclass_fields__: ClassVar[dict[str, Field[Any]]]

    def __init_subclass__(cls) -> None:
        cls.__dataclass_fields__ = _FieldsOnFirstUse()  # type: ignore[assignment]

    def __init__(self, **values: object) -> None:
        known = self.__dataclass_fields__
        for name, each in known.items():
            if values.setdefault(name, each.default) is MISSING:
                raise TypeError(f"{type(self).__name__} needs {name!r}")
        if unknown := values.keys() - known:
            raise TypeError(f"{type(self).__name__} has no field {min(unknown)!r}")
        vars(self).update(values)

    def __setattr__(self, name: str, value: object) -> None:
        raise FrozenInstanceError(f"cannot assign to field {name!r}")

    def __delattr__(self, name: str) -> None:
        raise FrozenInstanceError(f"cannot delete field {name!r}")


class Shape(_Frozen):
    """An answer of the relay's, or a part of one."""

    json: Mapping[str, Any] = field(repr=False, compare=False)

    @classmethod
    def read(cls, json: Mapping[str, Any]) -> Self:
        """A field that a newer relay adds is found only in `json`."""
        readers = _readers(cls)  # type: ignore[arg-type]  # mypy takes `__hash__` below for the class's own.
        values = {name: _typed(json[name], *how) for name, how in readers.items() if name in json}
        return cls(json=json, **values)

    def __repr__(self) -> str:
        shown = (f"{each.name}={getattr(self, each.name)!r}" for each in fields(self) if each.repr)
        return f"{type(self).__name__}({', '.join(shown)})"

    def __eq__(self, other: object) -> bool:
        return self._values() == other._values() if type(other) is type(self) else NotImplemented

    def __hash__(self) -> int:
        return hash(self._values())

    def _values(self) -> tuple[object, ...]:
        return tuple(getattr(self, each.name) for each in fields(self) if each.compare)


@cache
def _readers(shape: type[Shape]) -> dict[str, tuple[type[Shape] | None, bool]]:
    """For each field, the shape that it holds, if any, and whether it is a list."""
    found = {}
    for each in fields(shape):
        hints = (each.type, *get_args(each.type))
        held = next((hint for hint in hints if isinstance(hint, type) and issubclass(hint, Shape)), None)
        found[each.name] = (held, any(get_origin(hint) is Sequence for hint in hints))
    return found


def _typed(value: Any, shape: type[Shape] | None, is_list: bool) -> Any:
    if shape is None or value is None:
        return value
    return [shape.read(each) for each in value] if is_list else shape.read(value)


class DeliveryMethods:
    state: str

    @property
    def is_open(self) -> bool:
        return self.state in ("pending", "delivered")


class RecipientMethods:
    json: Mapping[str, Any]

    @property
    def has_read(self) -> bool | None:
        """None where the relay cannot know, as for a gateway's session."""
        return self.json.get("read")


class QuestionMethods:
    replies: Sequence[DeliveryMethods]

    @property
    def is_open(self) -> bool:
        return any(each.is_open for each in self.replies)


class RoundMethods:
    state: str
    request_entry_id: int | None

    @property
    def has_ended(self) -> bool:
        return self.state == "closed" and self.request_entry_id is None


class CouncilMethods:
    state: str

    @property
    def has_ended(self) -> bool:
        return self.state == "ended"
