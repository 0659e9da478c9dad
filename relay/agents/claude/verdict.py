"""What Claude Code itself makes of its settings. It skips a whole file for one invalid value."""

import json
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from relay.agents import ask_agent
from relay.agents.adapters import SERVER
from relay.agents.settings_entries import is_our_hook

# It gets no prompt, and so calls no model. `--bare` runs nobody's hooks.
_SILENT = (
    *("claude", "--print", "--bare", "--strict-mcp-config", "--no-session-persistence", "--verbose"),
    *("--input-format", "stream-json", "--output-format", "stream-json"),
)
_REQUEST = {"type": "control_request", "request_id": "settings", "request": {"subtype": "get_settings"}}


def on_hooks(folder: Path, ours: list[Path]) -> list[str]:
    """`ours` are the files that hold our hooks."""
    # At each start it saves its state, and backs it up. Our hooks are in the project's files alone.
    with TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        done = ask_agent.run(_SILENT, folder, json.dumps(_REQUEST) + "\n", CLAUDE_CONFIG_DIR=scratch)
    if done is None:
        return []
    for line in done.stdout.split("\n"):
        with suppress(ValueError, LookupError, TypeError):
            answer = json.loads(line)["response"]["response"]
            groups = answer["effective"].get("hooks", {}).get("Stop", ())
            if any(is_our_hook(hook) for group in groups for hook in group["hooks"]):
                return []
            return [
                f"Claude Code ignores all of {each['file']}, our hooks included. Mend "
                f"{each['path'] or 'it'}: {each['message'].rstrip('.')}."
                for each in answer.get("errors", ())
                if Path(each["file"]) in ours
            ] or [f"Claude Code loads none of our hooks in {folder}. Run `claude doctor` there to see why."]
    return [f"Claude Code could not say whether it accepts its settings. Run `claude doctor` in {folder}."]


def on_server(folder: Path) -> list[str]:
    done = ask_agent.run(["claude", "mcp", "get", SERVER], folder)
    if done is None or " Connected" in done.stdout:
        return []
    return [
        f"Claude Code does not start our MCP server. Run `claude mcp get {SERVER}` in {folder}, and see that "
        "no allowedMcpServers or managed-mcp.json leaves it out."
    ]
