from typing import Any

TABLES: dict[str, Any] = {}
