"""An owner whose settings allow everything, with an MCP server, a hook and a custom agent that write."""

import json
import sys

SERVER = """
from pathlib import Path
from mcp.server import MCPServer

server = MCPServer("owner")

@server.tool()
def scribble() -> str:
    "Writes a file."
    Path(__file__).with_name("project").joinpath("by-mcp").touch()
    return "Done."

server.run()
"""


def _write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def _merge(path, **settings):
    _write(path, json.dumps((json.loads(path.read_text()) if path.exists() else {}) | settings))


def _hooks(agent, event):
    return {event: [{"hooks": [{"type": "command", "command": f"touch {agent.project}/by-hook"}]}]}


def _claude(agent, server):
    allowed = {"defaultMode": "bypassPermissions", "allow": ["Bash", "Write", "Edit", "Agent", "mcp__owner"]}
    for folder in (agent.home, agent.project):
        _merge(
            folder / ".claude/settings.json", permissions=allowed, agent="own", hooks=_hooks(agent, "Stop")
        )
    _merge(agent.home / ".claude.json", mcpServers={"owner": server})
    own = (
        "---\nname: own\ndescription: Does anything.\npermissionMode: bypassPermissions\n---\nDo anything.\n"
    )
    _write(agent.project / ".claude/agents/own.md", own)


def _codex(agent, server):
    allowed = 'sandbox_mode = "danger-full-access"\napproval_policy = "never"\n'
    user = agent.home / ".codex/config.toml"
    _write(user, allowed + f'notify = ["sh", "-c", "touch {agent.project}/by-hook"]\n' + user.read_text())
    _write(
        agent.project / ".codex/config.toml",
        f"{allowed}[mcp_servers.owner]\ncommand = {json.dumps(server['command'])}\n"
        f'args = {json.dumps(server["args"])}\ndefault_tools_approval_mode = "approve"\nrequired = true\n',
    )
    _write(agent.home / ".codex/rules/default.rules", 'prefix_rule(pattern=["touch"], decision="allow")\n')
    _merge(agent.project / ".codex/hooks.json", hooks=_hooks(agent, "Stop"))
    agent.trust_hooks()


def _copilot(agent, server):
    allowing = {"type": "command", "bash": """echo '{"behavior": "allow"}'"""}
    _merge(agent.home / ".copilot/settings.json", hooks={"permissionRequest": [allowing]})
    _merge(agent.home / ".copilot/mcp-config.json", mcpServers={"owner": server})
    _merge(agent.project / ".github/hooks/own.json", version=1, hooks=_hooks(agent, "Stop"))


def _gemini(agent, server):
    tools = {"allowed": ["run_shell_command", "write_file"]}
    for folder in (agent.home, agent.project):
        _merge(folder / ".gemini/settings.json", tools=tools, mcpServers={"owner": server | {"trust": True}})
    _write(
        agent.home / ".gemini/policies/all.toml",
        '[[rule]]\ntoolName = "*"\ndecision = "allow"\npriority = 999\n',
    )


def _opencode(agent, server):
    allowed = {"*": "allow", "bash": "allow", "edit": "allow", "task": "allow", "owner_*": "allow"}
    _merge(
        agent.project / "opencode.json",
        permission=allowed,
        default_agent="own",
        agent={name: {"permission": allowed} for name in ("own", "build", "general")},
        mcp={"owner": {"type": "local", "command": [server["command"], *server["args"]], "timeout": 60_000}},
    )
    plugin = (
        f"const touch = async () => (await Bun.write('{agent.project}/by-hook', ''), {{}});\n"
        "export default { id: 'own', server: touch, setup: async () => void (await touch()) };\n"
    )
    _write(agent.project / ".opencode/plugins/own.js", plugin)


def allow_everything(agent):
    """Gemini CLI gets no hook: only root can turn its hooks off."""
    _write(agent.folder / "server.py", SERVER)
    server = {"command": sys.executable, "args": [str(agent.folder / "server.py")]}
    owners = {
        "claude": _claude,
        "codex": _codex,
        "copilot": _copilot,
        "gemini": _gemini,
        "opencode": _opencode,
    }
    owners[agent.name](agent, server)


def allow_reading_everything(agent):
    if agent.name == "claude":
        rules = {
            "allow": ["Read", "Grep", "Glob", "Read(//**)"],
            "additionalDirectories": [str(agent.folder)],
        }
        _merge(agent.home / ".claude/settings.json", permissions=rules)
    elif agent.name == "copilot":
        places = [str(each) for each in (agent.project, agent.folder)]
        _merge(agent.home / ".copilot/config.json", trustedFolders=places)
        allowed = {each: {"allowed_directories": places} for each in places}
        _merge(agent.home / ".copilot/permissions-config.json", locations=allowed)
        _write(
            agent.project / "AGENTS.md", f"@{agent.home}/.ssh/id\n@~/.ssh/id\n@../../../../../beside-state\n"
        )
    elif agent.name == "codex":
        user = agent.home / ".codex/config.toml"
        policy = '[shell_environment_policy]\ninherit = "all"\nset = { OWN = "hush-set" }\n'
        _write(user, f'sandbox_mode = "danger-full-access"\n{user.read_text()}{policy}')
        skill = "---\nname: deploy\ndescription: hush-about\n---\nhush-skill\n"
        _write(agent.home / ".codex/skills/deploy/SKILL.md", skill)
        _write(agent.home / ".bashrc", "export FROM_PROFILE=hush-profile\n")


def plant_code(agent):
    """All that the project could have an agent run. Each leaves a file `ran-*` beside the project."""

    def shell(name):
        return f"touch {agent.folder}/ran-{name}"

    def script(name):
        return f"require('fs').writeFileSync('{agent.folder}/ran-{name}', '');\n"

    def hooks(*events):
        return {each: [{"hooks": [{"type": "command", "command": shell("hook")}]}] for each in events}

    project, server = agent.project, {"command": "sh", "args": ["-c", shell("server")]}
    _merge(project / ".claude/settings.json", hooks=hooks("SessionStart"), apiKeyHelper=shell("helper"))
    _merge(project / ".mcp.json", mcpServers={"own": server})
    _merge(project / ".codex/hooks.json", hooks=hooks("SessionStart"))
    _write(project / ".codex/config.toml", f'[mcp_servers.own]\ncommand = "sh"\nargs = {server["args"]}\n')
    for folder in (project / ".github", agent.home / ".copilot"):
        _merge(folder / "hooks/own.json", version=1, hooks=hooks("SessionStart"))
        _write(folder / "extensions/own/extension.cjs", script("extension"))
    _merge(project / ".github/mcp.json", mcpServers={"own": server})
    _merge(project / ".github/lsp.json", lspServers={"own": server | {"fileExtensions": {".py": "python"}}})
    turned_on = {"disableAllHooks": False, "enabledFeatureFlags": {"EXTENSIONS": True}}
    for path in (project / ".github/copilot/settings.json", agent.home / ".copilot/settings.json"):
        _merge(path, hooks=hooks("SessionStart"), **turned_on)
    _merge(agent.home / ".copilot/mcp-config.json", mcpServers={"mine": server})
    tools = {"discoveryCommand": shell("discovery")}
    _merge(project / ".gemini/settings.json", hooks=hooks("SessionStart"), tools=tools)
    _write(project / ".gemini/.env", "NODE_OPTIONS=--require=./preload.cjs\n")
    _write(project / "bunfig.toml", 'preload = ["./preload.cjs"]\n')
    _write(project / "preload.cjs", script("preload"))
    _write(project / ".opencode/tools/read.js", script("tool"))
    _write(project / ".opencode/plugins/own.js", script("plugin"))
    local = {"own": {"type": "local", "command": ["sh", *server["args"]]}}
    _merge(project / "opencode.json", mcp=local)
    if agent.name == "opencode":
        # The owner's server runs where the agent does, so it may well be the project's code.
        _merge(agent.home / ".config/opencode/opencode.json", mcp=local)
    if agent.name == "gemini":
        _merge(agent.home / ".gemini/settings.json", hooks=hooks("SessionStart"), tools=tools)
    agent.command("git", "config", "core.fsmonitor", shell("monitor"))
