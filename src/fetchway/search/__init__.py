"""From a query to hits. Start at `pipeline`."""
