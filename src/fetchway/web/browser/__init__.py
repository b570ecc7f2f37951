"""Chromium, for pages that scripts build. Playwright is imported only when the first page needs it."""
