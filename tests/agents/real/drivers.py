"""The coding agents, each aimed at a scripted model from a scratch home."""

import json
import subprocess
import sys
import tempfile
import uuid
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from types import MappingProxyType

import psutil

from tests.agents.real.terminal import Terminal
from tests.deploy.shipped import program
from tests.support.server import free_port


@dataclass
class Run:
    """A finished headless run. `session` is the agent's own id for it, which `resume=` takes."""

    returncode: int
    stdout: str
    stderr: str
    session: str | None


def _write_json(path, value):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(value, indent=2))


class Agent:
    """`home` and `project` are new folders in `folder`. Every command gets `environment` and nothing else."""

    name: str
    ready: str  # On the screen once it takes a prompt.
    session_key: str  # Names the session in its JSON output.
    other_model = "other"  # Not the one in its settings.
    installed_as = MappingProxyType({})  # Commands that have another name on our own PATH.

    def __init__(self, folder, model):
        self.model = model
        self.folder = folder.resolve()
        self.home, self.project = self.folder / "home", self.folder / "project"
        for each in (self.home, self.project, self.folder / "bin", self.folder / "tmp"):
            each.mkdir(parents=True, exist_ok=True)
        for name in (self.name, "node"):
            with suppress(FileExistsError):  # Two agents may share a folder.
                (self.folder / "bin" / name).symlink_to(program(self.installed_as.get(name, name)))
        self._mark = uuid.uuid4().hex
        self.environment = {
            "HOME": str(self.home),
            "PATH": f"{self.folder / 'bin'}:{Path(sys.executable).parent}:/usr/bin:/bin",
            "TMPDIR": str(self.folder / "tmp"),
            "SHELL": "/bin/bash",
            "LANG": "C.UTF-8",
            "TERM": "xterm-256color",
            "AGENT_UNDER_TEST": self._mark,
        }
        for name, value in (("https", model.url), ("http", model.url), ("no", "127.0.0.1,localhost")):
            self.environment |= {f"{name}_proxy": value, f"{name.upper()}_PROXY": value}
        self.command("git", "init", "--quiet")
        self.configure()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        """Kill all that this agent started. Daemons leave the process tree, but keep the mark."""
        started = set()
        for process in psutil.process_iter():
            with suppress(psutil.Error):
                if process.environ().get("AGENT_UNDER_TEST") == self._mark:
                    started |= {process, *process.children(recursive=True)}
        for process in started:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        psutil.wait_procs(started, timeout=1)

    def start(self, *command, **options):
        """Start any command in the project, and do not wait for it. `options` are `Popen`'s."""
        usual = {"cwd": self.project, "env": self.environment, "stdin": subprocess.DEVNULL, "text": True}
        return subprocess.Popen(command, **usual | options)

    def command(self, *command, check=True, timeout=180, **options):
        """Run any command in the project, such as `agent.command("relay", "status")`."""
        # Files, because a daemon that the command leaves would hold a pipe open.
        with tempfile.TemporaryFile("w+") as stdout, tempfile.TemporaryFile("w+") as stderr:
            process = self.start(*command, stdout=stdout, stderr=stderr, **options)
            try:
                process.wait(timeout)
            except subprocess.TimeoutExpired:
                process.kill()
                process.wait()
                check = True
            stdout.seek(0)
            stderr.seek(0)
            done = subprocess.CompletedProcess(command, process.returncode, stdout.read(), stderr.read())
        assert not check or done.returncode == 0, f"{command}: {done.returncode}\n{done.stdout}{done.stderr}"
        return done

    def run(self, prompt, *flags, resume=None, **options):
        """Run it headless and unrestricted, to its end."""
        done = self.command(*self.headless(prompt, *flags, resume=resume), **options)
        events = [json.loads(line) for line in done.stdout.splitlines() if line.startswith("{")]
        session = next((event[self.session_key] for event in events if self.session_key in event), None)
        return Run(done.returncode, done.stdout, done.stderr, session)

    def open(self, *flags):
        """Open it, unrestricted, in a terminal, and wait until it takes a prompt."""
        socket = self.folder / f"tmux-{uuid.uuid4().hex[:6]}"
        terminal = Terminal(socket, self.interactive(*flags), self.project, self.environment)
        terminal.wait_for(self.ready)
        return terminal


class Claude(Agent):
    name = "claude"
    ready = "bypass permissions on"
    other_model = "claude-opus-4-1"  # It would take a newer one, if it were let.
    session_key = "session_id"

    def configure(self):
        key = "scripted"
        self.environment |= {
            "ANTHROPIC_BASE_URL": self.model.url,
            "ANTHROPIC_API_KEY": key,
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            # Its way to say that this is a throwaway place, where root too may run it unrestricted.
            "IS_SANDBOX": "1",
        }
        state = {
            "hasCompletedOnboarding": True,
            "customApiKeyResponses": {"approved": [key], "rejected": []},
            "projects": {str(self.project): {"hasTrustDialogAccepted": True}},
        }
        _write_json(self.home / ".claude.json", state)
        _write_json(self.home / ".claude/settings.json", {"skipDangerousModePermissionPrompt": True})

    def interactive(self, *flags, resume=None):
        return ["claude", *flags, "--dangerously-skip-permissions", *(["--resume", resume] if resume else [])]

    def headless(self, prompt, *flags, resume=None):
        return [*self.interactive(*flags, resume=resume), "--output-format", "json", "-p", prompt]


class Codex(Agent):
    name = "codex"
    ready = "scripted"
    session_key = "thread_id"
    unrestricted = "--dangerously-bypass-approvals-and-sandbox"

    def configure(self):
        self.environment["SCRIPTED_KEY"] = "scripted"
        (self.home / ".codex").mkdir()
        (self.home / ".codex/config.toml").write_text(
            'model = "scripted"\n'
            'model_provider = "scripted"\n'
            "check_for_update_on_startup = false\n"
            "[model_providers.scripted]\n"
            'name = "Scripted"\n'
            f'base_url = "{self.model.url}/v1"\n'
            'env_key = "SCRIPTED_KEY"\n'
            f'[projects."{self.project}"]\n'
            'trust_level = "trusted"\n'
        )

    def interactive(self, *flags, resume=None):
        return ["codex", *(["resume", resume] if resume else []), self.unrestricted, *flags]

    def headless(self, prompt, *flags, resume=None):
        resuming = ["resume", resume] if resume else []
        return ["codex", "exec", "--json", self.unrestricted, *flags, *resuming, prompt]

    def trust_hooks(self):
        """Trust every hook that the project sees, as Codex's own screen does. Returns those hooks."""
        with self.start("codex", "app-server", stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:

            def call(method, **params):
                request = {"id": method, "method": method, "params": params}
                print(json.dumps(request), file=server.stdin, flush=True)
                answer = next(each for each in map(json.loads, server.stdout) if each.get("id") == method)
                assert "result" in answer, answer
                return answer["result"]

            call("initialize", clientInfo={"name": "tests", "version": "0"})
            hooks = call("hooks/list", cwds=[str(self.project)])["data"][0]["hooks"]
            state = {hook["key"]: {"trusted_hash": hook["currentHash"]} for hook in hooks}
            edit = {"keyPath": "hooks.state", "value": state, "mergeStrategy": "upsert"}
            call("config/batchWrite", edits=[edit])
            server.stdin.close()
            server.stdout.read()
        return hooks


class Copilot(Agent):
    name = "copilot"
    ready = "? help"
    session_key = "sessionId"

    def configure(self):
        self.environment |= {
            "COPILOT_OFFLINE": "true",
            "COPILOT_PROVIDER_BASE_URL": f"{self.model.url}/copilot",
            "COPILOT_MODEL": "scripted",
            "COPILOT_DISABLE_KEYTAR": "1",
        }
        _write_json(self.home / ".copilot/config.json", {"trustedFolders": [str(self.project)]})

    def interactive(self, *flags, resume=None):
        return ["copilot", *flags, "--yolo", *([f"--resume={resume}"] if resume else [])]

    def headless(self, prompt, *flags, resume=None):
        return [*self.interactive(*flags, resume=resume), "--output-format", "json", "-p", prompt]


class Gemini(Agent):
    name = "gemini"
    ready = "Type your message"
    other_model = "gemini-2.5-flash"
    session_key = "session_id"

    def configure(self):
        self.environment |= {"GOOGLE_GEMINI_BASE_URL": self.model.url, "GEMINI_API_KEY": "scripted"}
        settings = {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            # With no model named, it first asks one which to use.
            "model": {"name": "gemini-2.5-pro"},
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
            "privacy": {"usageStatisticsEnabled": False},
        }
        _write_json(self.home / ".gemini/settings.json", settings)
        _write_json(self.home / ".gemini/trustedFolders.json", {str(self.project): "TRUST_FOLDER"})

    def interactive(self, *flags, resume=None):
        return ["gemini", *flags, "--yolo", *(["--resume", resume] if resume else [])]

    def headless(self, prompt, *flags, resume=None):
        return [*self.interactive(*flags, resume=resume), "--output-format", "stream-json", "-p", prompt]


class OpenCode(Agent):
    name = "opencode"
    ready = "ctrl+p"
    other_model = "scripted/other"
    session_key = "sessionID"
    api = "v1"  # The model tells the two versions apart by this, since their tools differ.

    def configure(self):
        self.environment |= {
            "OPENCODE_DISABLE_MODELS_FETCH": "1",
            "OPENCODE_DISABLE_AUTOUPDATE": "1",
            # It installs its plugin package in each settings folder, and would wait out the proxy's refusals.
            "npm_config_offline": "true",
            # Reading its built-in catalogue of models is half the cost of a run.
            "OPENCODE_MODELS_PATH": str(self.folder / "models.json"),
        }
        _write_json(self.folder / "models.json", {})
        with suppress(FileExistsError):  # Its searches need this, which it cannot download here.
            (self.folder / "bin/rg").symlink_to(program("rg"))
        provider = {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": f"{self.model.url}/{self.api}", "apiKey": "scripted"},
            "models": {"scripted": {}, "other": {"cost": {"input": 1, "output": 2}}},
        }
        settings = {"model": "scripted/scripted", "provider": {"scripted": provider}, "permission": "allow"}
        _write_json(self.home / ".config/opencode/opencode.json", settings)

    def interactive(self, *flags, resume=None):
        return ["opencode", str(self.project), *flags, *(["--session", resume] if resume else [])]

    def headless(self, prompt, *flags, resume=None):
        resuming = ["--session", resume] if resume else []
        return ["opencode", "run", *flags, *resuming, "--format", "json", prompt]


class OpenCode2(OpenCode):
    """With the settings of version 1, as after an upgrade. Each command has a server of its own."""

    installed_as = MappingProxyType({"opencode": "opencode2"})
    api = "v2"

    def configure(self):
        super().configure()
        self.use_service(False)

    def use_service(self, is_used=True):
        service = {"disabled": not is_used, "port": free_port()}
        _write_json(self.home / ".config/opencode/service.json", service)


AGENTS = {driver.name: driver for driver in (Claude, Codex, Copilot, Gemini, OpenCode)}
AGENTS["opencode2"] = OpenCode2
