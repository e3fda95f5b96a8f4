"""From a file to rows and records, whatever they mean."""
