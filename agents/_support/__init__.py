"""General helpers: optional imports, reading numbers, statistics, tables, charts and progress."""
