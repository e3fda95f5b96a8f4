"""The Open edX plug-in. The platform imports `apps` and `settings` before Django is set up."""
