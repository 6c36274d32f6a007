"""Penchant beside its peers. Each module prints one table: `python -m benchmarks.NAME`."""
