import os

import pytest

from tests.support.server import free_port


@pytest.fixture(autouse=True)
def own_settings(monkeypatch):
    """No test may reach a developer's own Ollama, provider or proxy."""
    for name in list(os.environ):
        if name.startswith(("OPENAI_", "OLLAMA_", "COUNCIL_MODELS_")) or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("OLLAMA_HOST", f"127.0.0.1:{free_port()}")
