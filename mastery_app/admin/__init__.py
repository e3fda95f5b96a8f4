from mastery_app.admin import answers, calls, catalog, imports, rules, runs

__all__ = ["answers", "calls", "catalog", "imports", "rules", "runs"]
