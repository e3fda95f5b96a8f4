"""Hook calls that failed, and a way to retry them."""
