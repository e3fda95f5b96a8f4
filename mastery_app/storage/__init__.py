"""Transactions, locks, bulk SQL, and work that is kept for later."""
