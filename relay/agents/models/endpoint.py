"""The adapter for a model at an address."""

import asyncio
from collections.abc import Callable, Coroutine, Iterator
from contextlib import contextmanager, suppress
from typing import Any, TypeVar

from relay.agents.models import host_queue, ollama, openai, thinking
from relay.agents.models.address import Address, address_of
from relay.agents.models.connection import Connection, connected
from relay.agents.models.model import BYTES_PER_TOKEN, Model, room_for_answer
from relay.agents.responder.adapter import Adapter, Answer, Failure, Kind, NotNow, Question, Usage, Watch
from relay.agents.responder.programs import marked
from relay.agents.responder.route import Route
from relay.shared.errors import CommandError

T = TypeVar("T")

_ANSWER_ALONE = "\n\nGive your final answer now, and nothing else. Do not think first."


def endpoint(route: Route) -> Adapter:
    return _Endpoint(route)


def ollama_routes() -> list[Route]:
    """Of the models that this computer's own Ollama lists."""

    async def names() -> list[str]:
        async with connected(address_of(Route("ollama"))) as connection:
            return sorted(await ollama.listed(connection))

    with _for_the_owner():
        return [Route("ollama", name.removesuffix(":latest")) for name in asyncio.run(names())]


@contextmanager
def _for_the_owner() -> Iterator[None]:
    try:
        yield
    except Failure as failure:
        raise CommandError(failure.detail) from None
    except NotNow as error:
        raise CommandError(error.cause) from None


@contextmanager
def _for_the_responder() -> Iterator[None]:
    try:
        yield
    except CommandError as error:
        raise NotNow("its model is not ready", str(error)) from None


async def _watched(work: Coroutine[Any, Any, T], tick: Callable[[], None]) -> T:
    """If `tick` raises, the connection is closed, which is what stops a server's work."""
    task = asyncio.create_task(work)
    try:
        while not (await asyncio.wait([task], timeout=0.1))[0]:
            tick()
        return task.result()
    finally:
        task.cancel()
        await asyncio.gather(task, return_exceptions=True)


class _Endpoint:
    has_tools = False

    def __init__(self, route: Route) -> None:
        self._route = route
        self._model: Model | None = None

    def check(self) -> None:
        async def look() -> None:
            async with connected(address_of(self._route)) as connection:
                await self._find(connection)

        host_queue.at_once()
        with _for_the_owner():
            asyncio.run(look())

    def most_bytes(self) -> int | None:
        if not self._model:
            with suppress(CommandError):  # `answer` will say what is wrong.
                self.check()
        context = self._model and self._model.context
        return int((context - room_for_answer(context)) * BYTES_PER_TOKEN) if context else None

    def answer(self, question: Question, watch: Watch) -> Answer:
        with _for_the_responder():
            address = address_of(self._route)
        prompt = question.prompt.encode(errors="replace").decode()
        with host_queue.turn(address, watch):
            return asyncio.run(_watched(self._answer(address, prompt), watch.tick))

    async def _find(self, connection: Connection) -> Model:
        find = ollama.find if self._route.provider == "ollama" else openai.find
        self._model = await find(connection, self._route.model or "")
        return self._model

    async def _answer(self, address: Address, prompt: str) -> Answer:
        usage, how = Usage(self._route.model), "gave no answer"
        try:
            with _for_the_responder():
                async with connected(address) as connection:
                    # For each question, since the server may have been started again with another model.
                    model = await self._find(connection)
                    for may_think in (True, False):
                        reply = await model.chat(prompt if may_think else prompt + _ANSWER_ALONE, may_think)
                        usage, said = usage.plus(reply.usage), "".join(reply.pieces)
                        text = thinking.answer_in(said, is_whole=reply.is_whole)
                        opens: bool | None = False
                        # Thinking that the template opened has neither of its tags when it is cut off.
                        if text and not (reply.is_whole or reply.has_thought):
                            opens = await model.opens_thinking(may_think)
                        if opens is not False:
                            text = thinking.answer_in(f"<think>\n{said}", is_whole=False)
                        if text:
                            return Answer(marked(text, not reply.is_whole), usage)
                        if opens is None:
                            how = "was cut off in what may be its thinking"
                        elif reply.has_thought or said.strip():
                            how = "thought, and gave no answer"
        except Failure as failure:
            failure.usage = usage
            raise
        raise Failure(
            Kind.CUT_OFF,
            f"{self._route.model} {how} in two tries. Give it more context, or choose another model.",
            reason=f"its model {how}.",
            usage=usage,
        )
