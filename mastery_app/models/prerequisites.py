"""Which components build on which."""
