"""Benchmarks. Run them with `scripts/bench NAME [--json]`."""
