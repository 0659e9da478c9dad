"""One turn of an ACP agent, as a program: a prompt on stdin, and a `Said` as JSON on stdout.

In a process of its own it is timed and ended as any child is, and nothing else loads the library.
"""

import asyncio
import json
import os
import sys
from pathlib import Path
from typing import Any, cast

from acp import PROTOCOL_VERSION, Client, schema, spawn_agent_process

from relay.agents.gemini import finish
from relay.agents.opencode import finish as opencode
from relay.agents.responder.programs import FILES_VARIABLE, Said, marked

# As for the agents that we know: it may edit, and for more its own settings must give leave.
_GRANTED = ("read", "search", "edit")
_LONGEST_LINE = 32 * 2**20


class _Client:
    def __init__(self) -> None:
        self.text = ""
        self._kinds: dict[str, str | None] = {}

    async def session_update(self, session_id: str, update: Any, **_: Any) -> None:
        if isinstance(update, schema.ToolCallStart):
            self._kinds[update.tool_call_id] = update.kind
            self.text = ""  # What came before a tool's call was not the answer.
        elif isinstance(update, schema.AgentMessageChunk) and update.content.type == "text":
            self.text += update.content.text

    async def request_permission(
        self,
        session_id: str,
        tool_call: schema.ToolCallUpdate,
        options: list[schema.PermissionOption],
        **_: Any,
    ) -> schema.RequestPermissionResponse:
        kind = tool_call.kind or self._kinds.get(tool_call.tool_call_id)
        wanted = "allow_once" if kind in _GRANTED else "reject_once"
        for option in options:
            if option.kind == wanted:
                chosen = schema.AllowedOutcome(outcome="selected", option_id=option.option_id)
                return schema.RequestPermissionResponse(outcome=chosen)
        return schema.RequestPermissionResponse(outcome=schema.DeniedOutcome(outcome="cancelled"))


def _links() -> list[schema.ResourceContentBlock]:
    """An agent may refuse to read outside its folder, but for what its client links to."""
    folder = os.environ.get(FILES_VARIABLE)
    paths = sorted(Path(folder).iterdir()) if folder else []
    return [
        schema.ResourceContentBlock(type="resource_link", name=each.name, uri=each.as_uri()) for each in paths
    ]


async def _turn(prompt: str, session: str, command: list[str], gemini: finish.Telemetry) -> Said:
    client, folder = _Client(), str(Path.cwd())
    transport = {"stderr": None, "limit": _LONGEST_LINE}
    variables = {**os.environ, **gemini.variables}
    started = spawn_agent_process(cast(Client, client), *command, env=variables, transport_kwargs=transport)
    async with started as (agent, _):
        about = await agent.initialize(PROTOCOL_VERSION)
        able = about.agent_capabilities
        can_load = bool(able and able.load_session)
        can_resume = bool(able and able.session_capabilities and able.session_capabilities.resume)
        if not session:
            session = (await agent.new_session(cwd=folder, mcp_servers=[])).session_id
        elif can_resume:
            await agent.resume_session(session_id=session, cwd=folder, mcp_servers=[])
        else:
            await agent.load_session(session_id=session, cwd=folder, mcp_servers=[])
        client.text = ""  # Loading replays the conversation.
        block = schema.TextContentBlock(type="text", text=prompt)
        ended = await agent.prompt(session_id=session, prompt=[block, *_links()])
    failed = ended.stop_reason in ("refusal", "cancelled")
    # Gemini CLI calls a cut answer the end of its turn.
    is_cut = ended.stop_reason != "end_turn" or gemini.shows_a_cut()
    if about.agent_info and opencode.hides_a_cut(about.agent_info.name, about.agent_info.version):
        is_cut = is_cut or await asyncio.to_thread(opencode.was_cut, command, session)
    return Said(marked(client.text, is_cut), session if can_load or can_resume else None, failed)


if __name__ == "__main__":
    with finish.telemetry() as kept:
        said = asyncio.run(_turn(sys.stdin.buffer.read().decode(), sys.argv[1], sys.argv[2:], kept))
    print(json.dumps({"text": said.text, "conversation": said.conversation, "failed": said.failed}))
