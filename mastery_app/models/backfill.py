"""How far each adapter's backfill has come."""
