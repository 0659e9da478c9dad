"""An ACP agent with no model. It does what the last line of its prompt names, and says what it has heard."""

# ruff: noqa: ASYNC240

import asyncio
import json
import os
import sys
from pathlib import Path
from uuid import uuid4

import acp
from acp import schema


class Parrot:
    def on_connect(self, client):
        self.client = client

    async def initialize(self, protocol_version, **_):
        able = schema.AgentCapabilities(load_session="--loads" in sys.argv)
        return schema.InitializeResponse(protocol_version=protocol_version, agent_capabilities=able)

    async def new_session(self, **_):
        path = Path(f"{uuid4()}.session")
        path.touch()
        return schema.NewSessionResponse(session_id=path.name)

    async def load_session(self, session_id, **_):
        await self.say(session_id, f"Replayed: {Path(session_id).read_text()}")

    async def say(self, session_id, text):
        content = schema.TextContentBlock(type="text", text=text)
        chunk = schema.AgentMessageChunk(session_update="agent_message_chunk", content=content)
        await self.client.session_update(session_id=session_id, update=chunk)

    async def prompt(self, session_id, prompt, **_):
        word = json.loads(prompt[0].text.splitlines()[-1])["text"]
        if word == "crash":
            os._exit(3)
        if word in ("edit", "execute"):
            await self.say(session_id, "Let me see.")
            await self.client.session_update(
                session_id=session_id,
                update=schema.ToolCallStart(
                    session_update="tool_call", tool_call_id="1", title=word, kind=word
                ),
            )
            kinds = ("allow_always", "allow_once", "reject_once")
            options = [schema.PermissionOption(option_id=each, name=each, kind=each) for each in kinds]
            call = schema.ToolCallUpdate(tool_call_id="1")
            given = await self.client.request_permission(
                session_id=session_id, tool_call=call, options=options
            )
            word = given.outcome.option_id
        heard = Path(session_id)
        heard.write_text(f"{heard.read_text()} {word}".strip())
        for character in heard.read_text():
            await self.say(session_id, character)
        return schema.PromptResponse(stop_reason="end_turn")


if __name__ == "__main__":
    asyncio.run(acp.run_agent(Parrot()))
