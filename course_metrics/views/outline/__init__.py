"""The pages on which an instructor reads and edits the outline."""
