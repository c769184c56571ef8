"""The preference test at each point of a sweep."""
