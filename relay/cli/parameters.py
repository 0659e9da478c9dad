"""Keeping pydantic out of a command's start.

Typer imports it to convert any parameter but a flag, even text or one left out, and that import is a third
of the start. Such values need no conversion. A Typer that no longer asks `get_runtime_param` is only slower.
"""

from typing import Any


class _ConvertOnlyIfNeeded:
    def coerce(self, value: object, param: Any, ctx: Any) -> object:
        single = param.nargs == 1 and not param.multiple
        is_text = isinstance(value, str) and param.type_descriptor.annotation is str
        if single and (value is None or is_text):
            return value
        return type(param).get_runtime_param(param).coerce(value, param=param, ctx=ctx)


def skip_needless_conversion(command: Any) -> None:
    """For a tree in which no parameter of type `str` has a `parser`, which would be skipped too."""
    for parameter in command.params:
        parameter.get_runtime_param = _ConvertOnlyIfNeeded
    for subcommand in getattr(command, "commands", {}).values():
        skip_needless_conversion(subcommand)
