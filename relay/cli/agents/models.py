"""`relay models`."""

import shutil
from concurrent.futures import ThreadPoolExecutor
from functools import reduce
from typing import Annotated, Any

import typer

from relay.agents.adapters import TITLES
from relay.agents.readiness import version_of
from relay.agents.responder.route import FORMS, Route, parse
from relay.cli.output import AsJson, Columns, print_list, warn
from relay.shared.errors import CommandError

_SECONDS = 60
_READINESS: Columns = {
    "Route": "route",
    "Ready": lambda row: "yes" if row["ready"] else "no",
    "Version": "version",
    "Note": "problem",
}
_MEASURES: Columns = {
    "Route": "route",
    "Right": lambda row: f"{row['passed']} of {len(row['tasks'])}" if row["tasks"] else None,
    "Seconds": "seconds",
    "Tokens in": "input_tokens",
    "Tokens out": "output_tokens",
    "Cost": lambda row: None if row["cost_usd"] is None else f"${row['cost_usd']:.4f}",
    "Note": "problem",
}


def models(
    routes: Annotated[
        list[str] | None,
        typer.Argument(metavar="[ROUTE]...", help=f"Only these: {FORMS}.", show_default=False),
    ] = None,
    measure: Annotated[
        bool, typer.Option("--measure", help="Time each ROUTE on three small tasks. A provider may charge.")
    ] = False,
    seconds: Annotated[
        int, typer.Option("--seconds", min=1, max=3600, help="With --measure, the limit for each task.")
    ] = _SECONDS,
    as_json: AsJson = False,
) -> None:
    """List the coding agents and Ollama's models on this computer, and whether each is ready."""
    chosen = [*dict.fromkeys(map(parse, routes or ()))]
    if measure and not chosen:
        raise typer.BadParameter("Name what to measure, as in `relay models --measure claude ollama:qwen3`.")
    with ThreadPoolExecutor() as pool:
        checks = pool.map(_readiness, chosen or map(Route, TITLES))
        others = [] if chosen else _ollama()
        rows = [*checks, *others]
    if measure:
        rows = [_with_measures(row, route, seconds) for row, route in zip(rows, chosen, strict=True)]
    print_list(rows, _MEASURES if measure else _READINESS, as_json, empty="")
    if not chosen and not as_json:
        warn("To check a model at another address, name it: relay models openai:MODEL@URL")
    if chosen and any(row["problem"] for row in rows):
        raise typer.Exit(1)


def _row(route: Route, problem: object = None) -> dict[str, Any]:
    kind = "agent" if route.is_agent else "model"
    row = {"route": str(route), "kind": kind, "ready": not problem, "problem": problem and str(problem)}
    return row | {"version": version_of(route.provider)} if route.is_agent else row


def _readiness(route: Route) -> dict[str, Any]:
    from relay.agents.responder.route_adapter import adapter_of

    if route.is_agent and not shutil.which(route.provider):
        return _row(route, f"{TITLES[route.provider]} is not installed, or not on PATH.")
    try:
        adapter_of(route).check()
    except CommandError as error:
        return _row(route, error)
    return _row(route)


def _ollama() -> list[dict[str, Any]]:
    from relay.agents.models.endpoint import ollama_routes

    try:
        found = ollama_routes()
    except CommandError as error:
        return [_row(Route("ollama"), error)]
    return [*map(_readiness, found)] or [
        _row(Route("ollama"), "It has no models. `ollama pull` fetches one.")
    ]


def _with_measures(row: dict[str, Any], route: Route, seconds: int) -> dict[str, Any]:
    from relay.agents.measure import TASKS, measured
    from relay.agents.responder.adapter import Usage

    results = []
    if row["ready"]:
        warn(f"Asking {route} {len(TASKS)} questions, with {seconds} s for each.")
        results = [*measured(route, seconds)]
    total = reduce(Usage.plus, (each.usage for each in results), Usage())
    return row | {
        **total._asdict(),
        "seconds": total.seconds and round(total.seconds, 1),
        "passed": sum(each.passed for each in results),
        "tasks": [{**each._asdict(), "usage": each.usage._asdict()} for each in results],
        "problem": next((each.problem for each in results if each.problem), row["problem"]),
    }
