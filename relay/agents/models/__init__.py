"""Models that answer at an address: Ollama, and servers in the style of OpenAI."""
