"""The benchmark: `uv run python -m tests.benchmarks`. docs/performance.md gives its method."""
