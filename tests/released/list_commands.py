"""Print, as JSON, the commands of whichever `relay` Python imports."""

import json

import typer

from relay.cli.main import app


def described(command, path):
    parameters = {}
    for at, argument in enumerate(each for each in command.params if each.param_type_name == "argument"):
        parameters[f"argument {at}"] = argument
    for option in (each for each in command.params if each.param_type_name == "option"):
        parameters |= dict.fromkeys([*option.opts, *option.secondary_opts], option)
    yield (
        path,
        {
            name: {
                "required": each.required,
                "form": [getattr(each, "is_flag", False), each.multiple, each.nargs],
                "choices": dict.fromkeys(getattr(each.type, "choices", ())),
            }
            for name, each in parameters.items()
        },
    )
    for name in command.list_commands(None) if hasattr(command, "list_commands") else ():
        yield from described(command.get_command(None, name), f"{path} {name}")


if __name__ == "__main__":
    print(json.dumps(dict(described(typer.main.get_command(app), "relay"))))
