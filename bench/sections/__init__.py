"""The parts of the benchmark. Each is a function that measures on a rig and fills in findings."""
