"""Playing policies on levels, and replays. Benchmarks, training and `watch` all build on this."""
