"""A finished result in words: its headline, its JSON, the terminal's tables and the page."""
