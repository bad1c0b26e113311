"""Measures Sonde beside perf and samply; docs/performance.md gives the method."""
