"""Users' tables, read as people save them: CSV, TSV or Excel."""

from wcst.spreadsheet.names import find_column
from wcst.spreadsheet.table import read_table

__all__ = ["find_column", "read_table"]
