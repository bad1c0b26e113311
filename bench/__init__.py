"""Measures Sonde beside perf; docs/performance.md gives the method."""
