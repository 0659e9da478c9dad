"""`relay task`: the commands that change one."""

from collections.abc import Callable, Sequence
from typing import Annotated

import typer

from relay.cli.output import AsJson, print_json, say, say_indented
from relay.cli.participant.actor import AsName, InRoom, chosen
from relay.cli.participant.options import entry_number
from relay.cli.participant.send_once import once
from relay.cli.participant.task_text import Advice, next_step, task_line
from relay.cli.participant.tasks import show_task
from relay.cli.participant.text import Attach, with_files, without_files
from relay.client import Participant, Task
from relay.client.files import Source
from relay.shared.task_standing import without_directions

app = typer.Typer(help="Give work, and follow it until it is done.", no_args_is_help=True)

Number = Annotated[int, typer.Argument(parser=entry_number, metavar="N")]
Why = Annotated[str, typer.Argument(metavar="WHY")]
After = Annotated[
    list[int] | None,
    typer.Option("--after", parser=entry_number, metavar="N", help="A task that it waits for. Repeatable."),
]


def _change(
    me: Participant,
    as_json: bool,
    typed: Sequence[object],
    write: Callable[[Sequence[Source], str], Task],
    files: Sequence[Source] = (),
) -> None:
    with once(me, "task", *typed, attach=files) as attempt:
        task = attempt.send(lambda key: write(attempt.files, key))
        if as_json:
            print_json(Advice(me).json(task))
        else:
            say(task_line(task), *next_step(me, task))


def _report(
    me: Participant, as_json: bool, write: Callable[..., Task], task_id: int, text: str, attach: Attach
) -> None:
    content, files = with_files(text, None, attach)
    typed = [write.__name__, task_id, content]
    _change(me, as_json, typed, lambda files, key: write(task_id, content, attach=files, key=key), files)


@app.command()
def add(
    text: Annotated[str, typer.Argument(metavar="TEXT", help="Its title, then any details, or - for stdin.")],
    to: Annotated[str | None, typer.Option(metavar="NAME", help="Default: whoever takes it.")] = None,
    globs: Annotated[
        list[str] | None, typer.Option("--files", metavar="GLOB", help="Files that it claims. Repeatable.")
    ] = None,
    done_when: Annotated[str | None, typer.Option(metavar="TEXT", help="What you will accept.")] = None,
    after: After = None,
    attach: Attach = None,
    room: InRoom = None,
    name: AsName = None,
    as_json: AsJson = False,
) -> None:
    """Add a task to the board."""
    (content, files), me = with_files(text, None, attach), chosen(room, name)

    def write(files: Sequence[Source], key: str) -> Task:
        return me.tasks.add(
            content, to, files=globs or (), done_when=done_when, after=after or (), attach=files, key=key
        )

    _change(me, as_json, ["add", content, to, globs, done_when, after], write, files)


@app.command()
def show(task_id: Number, room: InRoom = None, name: AsName = None, as_json: AsJson = False) -> None:
    """Print a task with its thread."""
    show_task(chosen(room, name, extras=True), task_id, as_json)


@app.command()
def take(
    task_id: Annotated[int | None, typer.Argument(parser=entry_number, metavar="[N]")] = None,
    room: InRoom = None,
    name: AsName = None,
    as_json: AsJson = False,
) -> None:
    """Start or resume a task. Default: the oldest that is ready."""
    me = chosen(room, name, extras=True)
    with once(me, "task", "take", task_id) as attempt:
        task = attempt.send(lambda key: me.tasks.take(task_id, key=key))
        job = without_directions(me.extras["entries"][0])
        if as_json:
            print_json(Advice(me).json(task) | {"content": job})
            return
        say(task_line(task), *Advice(me).on(task))
        say_indented(job)
        say(*next_step(me, task))


@app.command()
def block(
    task_id: Number,
    why: Why,
    attach: Attach = None,
    room: InRoom = None,
    name: AsName = None,
    as_json: AsJson = False,
) -> None:
    """Say why you cannot go on."""
    me = chosen(room, name)
    _report(me, as_json, me.tasks.block, task_id, why, attach)


@app.command()
def finish(
    task_id: Number,
    result: Annotated[str, typer.Argument(metavar="RESULT")],
    attach: Attach = None,
    room: InRoom = None,
    name: AsName = None,
    as_json: AsJson = False,
) -> None:
    """Hand in your result for review."""
    me = chosen(room, name)
    _report(me, as_json, me.tasks.finish, task_id, result, attach)


@app.command()
def drop(
    task_id: Number,
    why: Why,
    attach: Attach = None,
    room: InRoom = None,
    name: AsName = None,
    as_json: AsJson = False,
) -> None:
    """Give a task up, or decline it."""
    me = chosen(room, name)
    _report(me, as_json, me.tasks.drop, task_id, why, attach)


@app.command()
def accept(task_id: Number, room: InRoom = None, name: AsName = None, as_json: AsJson = False) -> None:
    """Accept the result. The task is done."""
    me = chosen(room, name)
    _change(me, as_json, ["accept", task_id], lambda _, key: me.tasks.accept(task_id, key=key))


@app.command("return")
def send_back(
    task_id: Number,
    why: Why,
    attach: Attach = None,
    room: InRoom = None,
    name: AsName = None,
    as_json: AsJson = False,
) -> None:
    """Send a finished or blocked task back to its holder."""
    me = chosen(room, name)
    _report(me, as_json, me.tasks.send_back, task_id, why, attach)


@app.command()
def assign(
    task_id: Number,
    to: Annotated[str | None, typer.Argument(metavar="NAME")] = None,
    after: After = None,
    room: InRoom = None,
    name: AsName = None,
    as_json: AsJson = False,
) -> None:
    """Offer a task to NAME, or replace what it waits for."""
    if to is None and not after:
        raise typer.BadParameter("give the NAME to offer it to, or --after.")
    me, typed = chosen(room, name), ["assign", task_id, to, after]
    _change(me, as_json, typed, lambda _, key: me.tasks.assign(task_id, to, after=after or None, key=key))


@app.command()
def cancel(
    task_id: Number,
    why: Annotated[str | None, typer.Argument(metavar="[WHY]")] = None,
    room: InRoom = None,
    name: AsName = None,
    as_json: AsJson = False,
) -> None:
    """End a task unfinished."""
    why, me = why and without_files(why, None), chosen(room, name)
    _change(me, as_json, ["cancel", task_id, why], lambda _, key: me.tasks.cancel(task_id, why, key=key))
