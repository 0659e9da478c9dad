"""`relay admin token`."""

from typing import Annotated, Any

import typer

from relay.cli.admin import lookup
from relay.cli.admin.api import ADMIN, Limit, connect, first
from relay.cli.admin.lookup import InTenant, label
from relay.cli.confirmation import Yes, confirm
from relay.cli.output import AsJson, Columns, moment, print_list, report
from relay.errors import CommandError

app = typer.Typer(name="token", help="Admin tokens, of a tenant or of the operator.")


def _holder(token: Any) -> str:
    return f'tenant "{token["tenant_name"]}"' if "tenant_id" in token else "the operator"


_COLUMNS: Columns = {
    "Id": "token_id",
    "Name": "name",
    "For": _holder,
    "Created": lambda token: moment(token["created_at"]),
    "Revoked": lambda token: moment(token.get("revoked_at")),
}


def shown_once(token: str) -> tuple[str, str]:
    return "Keep this admin token now. It is not shown again:", token


@app.command()
def create(
    name: Annotated[str, typer.Argument(metavar="NAME", help="Who or what will hold it.")],
    tenant: Annotated[str | None, typer.Option(help="The tenant that it administers.")] = None,
    operator: Annotated[bool, typer.Option("--operator", help="It may do everything.")] = False,
    as_json: AsJson = False,
) -> None:
    """Issue another admin token. The others keep working."""
    if operator and tenant is not None:
        raise CommandError("Give either --tenant or --operator, not both.")
    client = connect()
    body = {"name": name}
    if tenant is not None:
        body["tenant_id"] = lookup.tenant(client, tenant)["tenant_id"]
    elif client.get(f"{ADMIN}/self")["role"] == "operator":
        if not operator:
            raise CommandError("Say whose token this is: --tenant TENANT, or --operator for all tenants.")
    elif operator:
        raise CommandError("Only the operator can issue an operator token. Leave out --operator.")
    token = client.post(f"{ADMIN}/tokens", body)
    report(
        token, as_json, f"Issued {label(token, 'token')} for {_holder(token)}.", *shown_once(token["token"])
    )


@app.command("list")
def list_tokens(tenant: InTenant = None, limit: Limit = None, as_json: AsJson = False) -> None:
    """List issued tokens, revoked ones too."""
    client = connect()
    tokens = first(client, "tokens", limit, tenant_id=lookup.tenant_id(client, tenant))
    print_list(tokens, _COLUMNS, as_json, empty="No issued tokens.")


@app.command()
def revoke(
    token: Annotated[str, typer.Argument(metavar="TOKEN", help="The token's name or id.")],
    tenant: InTenant = None,
    yes: Yes = False,
    as_json: AsJson = False,
) -> None:
    """Revoke a token. Machines that it registered keep working."""
    client = connect()
    found = lookup.token(client, token, tenant)
    described = f"{label(found, 'token')} of {_holder(found)}"
    confirm(f"This revokes {described} for good.", yes)
    report(client.call("DELETE", f"{ADMIN}/tokens/{found['token_id']}"), as_json, f"Revoked {described}.")
