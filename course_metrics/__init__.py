"""Events in; quantities, the course metric and their reports out."""
