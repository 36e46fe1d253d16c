"""How many scores, groups, rows and pairs a page shows one by one, before an overview takes their place."""

MOST_SCORES, MOST_GROUPS = 3, 8
MOST_ROWS, MOST_PAIRS = 30, 10
