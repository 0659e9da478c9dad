"""Servers in the style of OpenAI's Chat Completions, and the few ways in which they differ."""

import re
from dataclasses import dataclass
from typing import Any

from relay.agents.models import ollama, thinking
from relay.agents.models.address import OPENAI
from relay.agents.models.connection import Connection
from relay.agents.models.model import Model, Reply, count, not_there
from relay.agents.models.refusals import refusal, too_long
from relay.agents.responder.adapter import Usage
from relay.shared.errors import CommandError

# As vLLM, OpenRouter, Groq and Mistral list it.
_CONTEXT_FIELDS = ("max_model_len", "context_length", "context_window", "max_context_length")
# OpenRouter would drop the middle of a question that is too long for a small model.
_NO_COMPRESSION = {"plugins": [{"id": "context-compression", "enabled": False}]}
# These choose among a model's providers at OpenRouter, and are not in its list.
_PREFERENCE = re.compile(r":(nitro|floor)$")
_NO_THINKING = {"chat_template_kwargs": {"enable_thinking": False}}
_TEMPLATE_SERVERS = ("llamacpp", "vllm", "sglang")
_UNFINISHED = ("length", "content_filter", "error", "abort")
_LEAST_CONTEXT = 256


async def find(connection: Connection, name: str) -> Model:
    """By the server's list, since llama.cpp and LM Studio answer for any name with what they have loaded."""
    address, model = connection.address, _OpenAI(connection, name)
    if address.is_azure:
        await _check_deployment(connection, name)
        return model
    page = await connection.page(f"{address.url}/models")
    entries = page if isinstance(page, list) else page["data"] or []
    entry: dict[str, Any] = next((each for each in entries if _is_named(each, name)), {})
    model.context = next(filter(None, (count(entry.get(each)) for each in _CONTEXT_FIELDS)), None)
    model.server = entry.get("owned_by")
    if model.server == "llamacpp":
        await _check_key(connection, f"{address.root}/props")
        model.context = count((entry.get("meta") or {}).get("n_ctx"))
    elif "top_provider" in entry:
        await _check_key(connection, f"{address.url}/key")
        model.server = "openrouter"
    elif not model.context and address.root != address.url and address.parts.hostname != "api.openai.com":
        if "version" in await connection.optional_page(f"{address.root}/api/version"):
            # On this route Ollama would cut a long question, and say nothing.
            return await ollama.find(connection, name)
        model.context = await _loaded_in_lm_studio(connection, name)
    if not entry:
        raise not_there(name, address.url, (each["id"] for each in entries))
    return model


def _is_named(entry: dict[str, Any], name: str) -> bool:
    plain = _PREFERENCE.sub("", name) if "top_provider" in entry else name
    return entry["id"] in (plain, f"models/{name}") or name in (entry.get("aliases") or ())


async def _check_key(connection: Connection, url: str) -> None:
    """For a server that shows its list to anyone."""
    status, text = await connection.status(url)
    if status == 401:
        raise refusal(connection.address, status, text)


async def _check_deployment(connection: Connection, name: str) -> None:
    """Azure lists no deployments. It refuses a chat with no messages, in another way if there is none."""
    address = connection.address
    status, text = await connection.status(f"{address.url}/chat/completions", {"model": name, "messages": []})
    if status == 404 or re.search("DeploymentNotFound|un(known|available)_model", text):
        raise CommandError(f"{address.url} has no deployment {name}. Give a deployment's name as the model.")
    if status not in (400, 422):
        raise refusal(address, status, text)


async def _loaded_in_lm_studio(connection: Connection, name: str) -> int | None:
    page = await connection.optional_page(f"{connection.address.root}/api/v0/models")
    entry: dict[str, Any] = next((each for each in page.get("data") or () if each.get("id") == name), {})
    return count(entry.get("loaded_context_length"))


@dataclass
class _OpenAI:
    connection: Connection
    name: str
    context: int | None = None
    # Its program, where its list says. Only that one is sent its own fields, which others would refuse.
    server: str | None = None

    async def chat(self, prompt: str, may_think: bool) -> Reply:
        reply, fingerprints = Reply(usage=Usage(self.name)), set()

        def take(event: Any) -> None:
            fingerprints.add(event.get("system_fingerprint"))
            for choice in event.get("choices") or ():
                _add(reply, choice.get("delta") or choice.get("message") or {})
                if reason := choice.get("finish_reason"):
                    reply.is_whole = reason not in _UNFINISHED
            if used := event.get("usage"):
                cost = used.get("cost")
                reply.usage = Usage(
                    self.name,
                    input_tokens=count(used.get("prompt_tokens")),
                    output_tokens=count(used.get("completion_tokens")),
                    cost_usd=cost if isinstance(cost, int | float) and cost >= 0 else None,
                )

        body = self._body(prompt, may_think) | {"stream": True, "stream_options": {"include_usage": True}}
        await self.connection.stream(f"{self.connection.address.url}/chat/completions", body, take)
        if self._was_cut(prompt, reply.usage.input_tokens or 0, "fp_ollama" in fingerprints):
            raise too_long(self.connection.address)
        return reply

    def _body(self, prompt: str, may_think: bool) -> dict[str, Any]:
        return {
            "model": self.name,
            # One message, since some servers drop the earlier ones to make room.
            "messages": [{"role": "user", "content": prompt}],
            **(_NO_COMPRESSION if self.server == "openrouter" else {}),
            **(_NO_THINKING if self.server in _TEMPLATE_SERVERS and not may_think else {}),
        }

    async def opens_thinking(self, may_think: bool) -> bool | None:
        address, body, prompt = self.connection.address, self._body(".", may_think), None
        if address.url == OPENAI:
            return False
        if self.server == "llamacpp":
            page = await self.connection.optional_page(f"{address.root}/apply-template", body)
            prompt = page.get("prompt")
        elif self.server == "vllm":
            body["return_token_strs"] = True
            page = await self.connection.optional_page(f"{address.root}/tokenize", body)
            prompt = "".join(page.get("token_strs") or ())
        return thinking.is_open_after(prompt) if prompt else None

    def _was_cut(self, prompt: str, tokens: int, is_ollama: bool) -> bool:
        """A server that cuts, even behind a gateway that hides its kind, reads just a context's size."""
        is_a_size = tokens == self.context or (tokens >= _LEAST_CONTEXT and tokens.bit_count() == 1)
        return is_a_size and (is_ollama or tokens == self.context or tokens < len(prompt.split()))


def _add(reply: Reply, message: dict[str, Any]) -> None:
    reply.has_thought |= bool(message.get("reasoning") or message.get("reasoning_content"))
    content = message.get("content") or message.get("refusal") or ""
    for part in content if isinstance(content, list) else [{"type": "text", "text": content}]:
        if part["type"] == "text":
            reply.pieces.append(part["text"])
        else:
            reply.has_thought = True
