"""The history of changes: previewing, applying and undoing one."""
