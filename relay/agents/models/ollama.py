"""Ollama, on its own routes. Only they take a context's size, and refuse a question that does not fit."""

import re
from dataclasses import dataclass
from typing import Any

from relay.agents.models.connection import Connection
from relay.agents.models.model import BYTES_PER_TOKEN, Model, Reply, count, not_there, room_for_answer
from relay.agents.models.refusals import too_long
from relay.agents.responder.adapter import Failure, Kind, Usage
from relay.shared.errors import CommandError

# Of a model that does not say how much it can take.
_ASSUMED_CONTEXT = 32_768
# A model that Ollama's own code renders has a bare `.Prompt` in place of a template.
_THINKING_WORD = re.compile(r"think|thought|reasoning|channel|\A\W*Prompt\W*\Z", re.IGNORECASE)


async def listed(connection: Connection) -> dict[str, Any]:
    tags = await connection.page(f"{connection.address.root}/api/tags")
    return {each["name"]: each for each in tags["models"] or ()}


def _tagged(name: str) -> str:
    return (name if ":" in name.rpartition("/")[2] else f"{name}:latest").lower()


async def find(connection: Connection, name: str) -> Model:
    root, models = connection.address.root, await listed(connection)
    entry = next((each for known, each in models.items() if _tagged(known) == _tagged(name)), None)
    if entry.get("remote_host") if entry else re.search(r"[:-]cloud$", name):
        raise CommandError(
            f"{name} is a cloud model, so {root} would send the question elsewhere. "
            "To use one, set OLLAMA_API_KEY and write ollama:MODEL@https://ollama.com."
        )
    if not entry:
        raise not_there(name, root, models, "`ollama pull` fetches a model.")
    shown = await connection.page(f"{root}/api/show", {"model": entry["name"]})
    if "completion" not in (shown.get("capabilities") or ["completion"]):
        raise CommandError(f"{name} does not write text. Choose a chat model.")
    facts = shown.get("model_info") or {}
    context = count(facts.get(f"{facts.get('general.architecture')}.context_length"))
    return _Ollama(connection, name, entry["name"], context, shown.get("template") or "")


@dataclass
class _Ollama:
    connection: Connection
    name: str
    listed_name: str
    context: int | None
    template: str

    async def opens_thinking(self, may_think: bool) -> bool | None:
        """Ollama shows only the template's source, so it is sure only of one that has no word of it."""
        return False if self.template and not _THINKING_WORD.search(self.template) else None

    async def chat(self, prompt: str, may_think: bool) -> Reply:
        """The context starts at an estimate, since it takes memory, and grows if that was too small."""
        most, room = self.context or _ASSUMED_CONTEXT, room_for_answer(self.context)
        size, spent = min(await self._size(int(len(prompt.encode()) / BYTES_PER_TOKEN) + room), most), Usage()
        while True:
            try:
                reply = await self._once(prompt, may_think, size)
            except Failure as failure:
                if failure.kind is not Kind.TOO_LONG or size == most:
                    raise
            else:
                asked = reply.usage.input_tokens or 0
                reply.usage = spent = spent.plus(reply.usage)
                if reply.is_whole or size == most or asked + room <= size:
                    return reply
            size = min(size * 2, most)

    async def _size(self, needed: int) -> int:
        """Any other size than the one in memory makes Ollama load the model again."""
        running = await self.connection.optional_page(f"{self.connection.address.root}/api/ps")
        for each in running.get("models") or ():
            if each.get("name") == self.listed_name and (each.get("context_length") or 0) >= needed:
                return int(each["context_length"])
        return 1 << (needed - 1).bit_length()

    async def _once(self, prompt: str, may_think: bool, size: int) -> Reply:
        reply = Reply(usage=Usage(self.name))

        def take(event: Any) -> None:
            message = event.get("message") or {}
            reply.pieces.append(message.get("content") or "")
            reply.has_thought |= bool(message.get("thinking"))
            if event.get("done"):
                reply.is_whole = event.get("done_reason") != "length"
                asked, said = count(event.get("prompt_eval_count")), count(event.get("eval_count"))
                reply.usage = Usage(self.name, input_tokens=asked, output_tokens=said)

        body = {
            "model": self.listed_name,
            "messages": [{"role": "user", "content": prompt}],
            "options": {"num_ctx": size},
            "truncate": False,
            # Or a long answer would push the question out.
            "shift": False,
            **({} if may_think else {"think": False}),
        }
        await self.connection.stream(f"{self.connection.address.root}/api/chat", body, take)
        # An old Ollama does not know `truncate`, and cuts the question to the context's size.
        if reply.usage.input_tokens == size:
            raise too_long(self.connection.address)
        return reply
