"""Real Ollama and llama.cpp on loopback, serving a tiny model. It shows the wire, and answers nonsense.

`python -m tests.agents.models.servers SOURCE FOLDER` converts the model's download, for TINY_MODEL=FOLDER.
"""

import os
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
import pytest

from tests.support.scratch import scratch_folder
from tests.support.server import free_port
from tests.support.waiting import wait_until

MODEL = "tiny"
# The most that the model can take.
CONTEXT = 8192
ANSWER_TOKENS = 6


def _lacking(what):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{what}; `.ci/run models` installs it")


def _program(name):
    return shutil.which(name) or _lacking(f"{name} is not on PATH")


def _weights():
    """One GGUF, named for its digest as Ollama keeps it."""
    folder = os.environ.get("TINY_MODEL") or _lacking("TINY_MODEL is not set")
    return next(Path(folder).glob("sha256-*"))


@contextmanager
def _serving(command, port, health, folder, **variables):
    url = f"http://127.0.0.1:{port}"

    def is_up():
        assert process.poll() is None, (folder / "log").read_text()
        with suppress(httpx.TransportError):
            return httpx.get(url + health, trust_env=False).is_success

    with (folder / "log").open("wb") as log:
        process = subprocess.Popen(
            command,
            env={"HOME": str(folder), "PATH": os.environ["PATH"], "OMP_NUM_THREADS": "1", **variables},
            stdout=log,
            stderr=log,
            start_new_session=True,
        )
    try:
        wait_until(is_up, timeout=100)
        yield url
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def _empty_ollama(folder, **variables):
    port = free_port()
    own = {"OLLAMA_HOST": f"127.0.0.1:{port}", "OLLAMA_MODELS": str(folder), "OLLAMA_NO_CLOUD": "1"}
    return _serving([_program("ollama"), "serve"], port, "/api/version", folder, **own, **variables)


@contextmanager
def ollama(**variables):
    """The URL of an Ollama that has `MODEL`. Its route is `ollama:tiny@URL`."""
    weights = _weights()
    with scratch_folder() as folder, _empty_ollama(folder, **variables) as url:
        (folder / "blobs" / weights.name).symlink_to(weights)
        turns = "{{ range .Messages }}<|im_start|>{{ .Role }}\n{{ .Content }}<|im_end|>\n{{ end }}"
        recipe = {
            "model": MODEL,
            "files": {"tiny.gguf": weights.name.replace("-", ":")},
            "template": turns + "<|im_start|>assistant\n",
            "parameters": {"num_predict": ANSWER_TOKENS, "num_thread": 1, "temperature": 0},
            "stream": False,
        }
        httpx.post(f"{url}/api/create", json=recipe, timeout=100, trust_env=False).raise_for_status()
        yield url


@contextmanager
def llama_cpp(*options, context=CONTEXT):
    """The URL of a llama.cpp that has `MODEL`, with its `/v1`. Its route is `openai:tiny@URL`."""
    port = free_port()
    command = [
        *(_program("llama-server"), "--model", _weights(), "--alias", MODEL, "--chat-template", "chatml"),
        *("--host", "127.0.0.1", "--port", port, "--ctx-size", context, "--n-predict", ANSWER_TOKENS),
        *("--threads", 1, "--parallel", 1, "--temp", 0, "--no-warmup", *options),
    ]
    with scratch_folder() as folder, _serving(list(map(str, command)), port, "/health", folder) as url:
        yield f"{url}/v1"


def convert(source, destination):
    with scratch_folder() as folder, _empty_ollama(folder) as url:
        (folder / "Modelfile").write_text(f"FROM {source.resolve()}\n")
        create = [_program("ollama"), "create", MODEL, "--file", folder / "Modelfile"]
        subprocess.run(create, env={"HOME": str(folder), "OLLAMA_HOST": url}, check=True, capture_output=True)
        shown = httpx.post(f"{url}/api/show", json={"model": MODEL}, trust_env=False).json()
        [weights] = [line[5:] for line in shown["modelfile"].splitlines() if line.startswith("FROM ")]
        shutil.move(weights, destination)


if __name__ == "__main__":
    convert(*map(Path, sys.argv[1:]))
