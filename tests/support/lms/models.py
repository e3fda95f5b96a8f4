"""Models of a make-believe host, for testing adapters."""
