"""The mathematics of course metrics, on arrays. Nothing here imports Django."""
