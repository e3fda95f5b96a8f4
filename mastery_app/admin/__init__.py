from mastery_app.admin import calls, catalog, imports, runs

__all__ = ["calls", "catalog", "imports", "runs"]
