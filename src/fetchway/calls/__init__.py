"""One call as every layer sees it: its caller, its deadline and its arguments."""
