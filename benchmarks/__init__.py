"""Speed and memory, each beside a peer or a stated baseline. Run one with `python -m benchmarks.NAME`."""
