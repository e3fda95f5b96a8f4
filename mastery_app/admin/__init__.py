from mastery_app.admin import answers, calls, catalog, imports, items, rules, runs

__all__ = ["answers", "calls", "catalog", "imports", "items", "rules", "runs"]
