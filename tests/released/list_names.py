"""Print, as JSON, all that a program can reach from whichever `relay.client` Python imports."""

import dataclasses
import inspect
import json
from importlib import import_module

import relay.client

# A participant has one of each as an attribute, which its class does not show.
PARTS = ("room", "files", "rounds", "councils", "notifications")


def parameters(function):
    return {
        each.name: {
            "place": None if each.kind is each.KEYWORD_ONLY else at,
            "required": each.default is each.empty,
        }
        for at, each in enumerate(inspect.signature(function).parameters.values())
    }


def described(kind):
    found = {each.name: {} for each in dataclasses.fields(kind)} if dataclasses.is_dataclass(kind) else {}
    for name in (name for name in dir(kind) if not name.startswith("_") and not hasattr(Exception, name)):
        member = getattr(kind, name)
        found[name] = parameters(member) if inspect.isfunction(member) or inspect.ismethod(member) else {}
    return found | {f"is a {each.__name__}": {} for each in kind.__mro__ if issubclass(each, Exception)}


if __name__ == "__main__":
    kinds = {name: getattr(relay.client, name) for name in relay.client.__all__}
    kinds |= {name: getattr(import_module(f"relay.client.{name}"), name.title()) for name in PARTS}
    shapes = import_module("relay.client.shapes")
    kinds |= {
        f"shapes.{name}": each
        for name, each in vars(shapes).items()
        if isinstance(each, type) and dataclasses.is_dataclass(each) and not name.startswith("_")
    }
    print(json.dumps({name: described(each) for name, each in kinds.items() if isinstance(each, type)}))
