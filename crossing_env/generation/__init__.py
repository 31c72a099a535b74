"""Where levels come from: presets, splits, level numbers, and users' own lists."""
