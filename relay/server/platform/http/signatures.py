"""What `Route` honours of an endpoint. It fails at import on the rest, which FastAPI would have run."""

import inspect
from collections.abc import Awaitable, Callable, Collection, Mapping
from typing import Any, get_type_hints

from fastapi import params
from pydantic.fields import FieldInfo

from relay.server.platform.http.call import Call

Identify = Callable[[Call], Awaitable[object]]

_ONE_CALLER = "Check access in one `Annotated[..., Depends(check)]` parameter, such as `admin: AsAdmin`."
_FROM_CALL = "Take `call`, a caller, path parameters, `query` or `body`, and read headers from `call`."
_BY_NAME = (inspect.Parameter.POSITIONAL_OR_KEYWORD, inspect.Parameter.KEYWORD_ONLY)


class UnsupportedEndpoint(TypeError):
    def __init__(self, endpoint: Callable[..., Any], what: str, remedy: str) -> None:
        super().__init__(f"{endpoint.__module__}.{endpoint.__name__}: Route cannot honour {what}. {remedy}")


def check_options(endpoint: Callable[..., Any], options: Mapping[str, object]) -> None:
    for name in options:
        if name == "dependencies":
            raise UnsupportedEndpoint(endpoint, "`dependencies=`", _ONE_CALLER)
        if name == "status_code" or name.startswith("response_model_"):
            raise UnsupportedEndpoint(endpoint, f"`{name}=`", "Return exactly what is to be sent.")


def checked_caller(endpoint: Callable[..., Any], path_names: Collection[str]) -> tuple[str, Identify] | None:
    """Check every parameter. Return the one that takes the caller, with the function that identifies it."""
    parameters = inspect.signature(endpoint).parameters
    hints = get_type_hints(endpoint, include_extras=True)
    if list(parameters)[:1] != ["call"]:
        raise UnsupportedEndpoint(endpoint, "its first parameter", "Take `call: Call` first.")
    if missing := sorted(set(path_names) - set(hints)):
        raise UnsupportedEndpoint(endpoint, f"`{missing[0]}` in the path", "Take it as a typed parameter.")
    caller = None
    for name, parameter in parameters.items():
        if isinstance(parameter.default, params.Depends | FieldInfo):
            remedy = _ONE_CALLER if isinstance(parameter.default, params.Depends) else _FROM_CALL
            raise UnsupportedEndpoint(endpoint, f"the default of `{name}`", remedy)
        marks = getattr(hints.get(name), "__metadata__", ())
        filled = name in hints and name in ("call", "query", "body", *path_names)
        expected = params.Query if name == "query" else params.Path if name in path_names else None
        for mark in marks:
            what = f"{type(mark).__name__}() on `{name}`"
            if isinstance(mark, params.Param | params.Body) and type(mark) is not expected:
                raise UnsupportedEndpoint(endpoint, what, _FROM_CALL)
            if isinstance(mark, params.Depends):
                if caller or filled or isinstance(mark, params.Security):
                    raise UnsupportedEndpoint(endpoint, what, _ONE_CALLER)
                caller = name, _checked_dependency(endpoint, name, mark)
        if parameter.kind not in _BY_NAME or not (filled or (caller and caller[0] == name)):
            raise UnsupportedEndpoint(endpoint, f"the parameter `{name}`", _FROM_CALL)
    return caller


def _checked_dependency(endpoint: Callable[..., Any], name: str, mark: params.Depends) -> Identify:
    identify = mark.dependency
    if inspect.iscoroutinefunction(identify):
        hints = get_type_hints(identify, include_extras=True)
        taken = inspect.signature(identify).parameters.values()
        if [(hints.get(each.name), each.default) for each in taken] == [(Call, inspect.Parameter.empty)]:
            return identify
    remedy = "Make it an async function of `call: Call` alone, which awaits any other check itself."
    raise UnsupportedEndpoint(endpoint, f"the dependency of `{name}`", remedy)
