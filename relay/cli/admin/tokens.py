"""`relay admin token`."""

from typing import Annotated, Any

import typer

from relay.cli.admin import given_access, lookup
from relay.cli.admin.given_access import Kind, Since
from relay.cli.admin.lookup import InTenant, label
from relay.cli.admin_api import ADMIN, Limit, Search, connect, first
from relay.cli.confirmation import Yes, confirm, offer
from relay.cli.output import AsJson, Columns, moment, print_item, print_list, report, say, warn
from relay.shared.errors import CommandError

app = typer.Typer(name="token", help="Admin tokens, of a tenant or of the operator.")

Token = Annotated[str, typer.Argument(metavar="TOKEN", help="The token's name or id, or the token itself.")]

_LAST_OF_OPERATOR = (
    "No operator token will be left. Only `relay admin recover`, on the server, can then issue one. "
    "To avoid that, first run `relay admin token create NAME --operator`."
)
_LAST_OF_TENANT = "The tenant will have no token left. Only the operator can then issue one."


def _path(token: Any) -> str:
    return f"{ADMIN}/tokens/{token['token_id']}"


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
def list_tokens(
    tenant: InTenant = None, search: Search = None, limit: Limit = None, as_json: AsJson = False
) -> None:
    """List issued tokens, revoked ones too."""
    client = connect()
    tokens = first(client, "tokens", limit, q=search, tenant_id=lookup.tenant_id(client, tenant))
    print_list(tokens, _COLUMNS, as_json, empty="No issued tokens.")


@app.command()
def show(token: Token, tenant: InTenant = None, since: Since = None, as_json: AsJson = False) -> None:
    """Show one token, with whatever came of it and still gives access."""
    client = connect()
    found = lookup.token(client, token, tenant)
    its = client.get(f"{_path(found)}/made", since=since)
    print_item({**found, "made": its}, _COLUMNS, as_json)
    if not as_json:
        say(*given_access.lines(its) or ["Nothing that it made still gives access."])


@app.command()
def revoke(
    token: Token,
    tenant: InTenant = None,
    end: Annotated[
        list[Kind] | None, typer.Option(help="Also end what it made of this kind. It can be repeated.")
    ] = None,
    since: Since = None,
    yes: Yes = False,
    as_json: AsJson = False,
) -> None:
    """Revoke a token, and if you choose, end what it made."""
    client = connect()
    found = lookup.token(client, token, tenant)
    its = client.get(f"{_path(found)}/made", since=since)
    described = f"{label(found, 'token')} of {_holder(found)}"
    warn(*given_access.lines(its))
    kinds = given_access.chosen(end or [])
    if (
        not (end or yes)
        and given_access.lines(its)
        and offer(f"Also {given_access.ending(its, given_access.KINDS)}?")
    ):
        kinds = given_access.KINDS
    if its["last_with_tokens" if "tokens" in kinds else "last"]:
        warn(_LAST_OF_TENANT if "tenant_id" in found else _LAST_OF_OPERATOR)
    also = given_access.ending(its, kinds)
    confirm(f"This revokes {described} for good." + (f" It will also {also}." if also else ""), yes)
    ended = client.post(f"{_path(found)}/revoke", dict.fromkeys(kinds, True) | {"since": since or 0})
    lines = [f"Revoked {described}.", *given_access.outcome(its, ended)]
    if left := given_access.ending(its, [kind for kind in given_access.KINDS if kind not in kinds]):
        again = f"relay admin token revoke {found['token_id']} --end all"
        lines.append(f"To {left}, run `{again}`{' with the same --since' if since else ''}.")
    report(ended, as_json, *lines)
