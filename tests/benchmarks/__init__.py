"""The benchmark: `uv run python -m tests.benchmarks`. docs/reference/performance.md gives its method."""
