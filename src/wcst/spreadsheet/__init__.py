"""Users' tables, read as people save them and as data sets ship them."""

from wcst.spreadsheet.table import Written, find_column, read_table, read_written

__all__ = ["Written", "find_column", "read_table", "read_written"]
