"""Speed, as ratios measured side by side in one run. Each module with a `run(bench)` is one benchmark."""
