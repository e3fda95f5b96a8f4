from mastery_app.admin import answers, calls, catalog, history, imports, items, rules, runs

__all__ = ["answers", "calls", "catalog", "history", "imports", "items", "rules", "runs"]
