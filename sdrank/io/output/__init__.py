"""Tables become files and terminal text, with users' names kept as text."""

from sdrank.io.output.files import check_target, check_unused, make_folder, replacing
from sdrank.io.output.formats import csv_text, format_of, json_text, table_text, write_table
from sdrank.io.output.terminal import plain, preview, terminal_table

__all__ = [
    "check_target",
    "check_unused",
    "csv_text",
    "format_of",
    "json_text",
    "make_folder",
    "plain",
    "preview",
    "replacing",
    "table_text",
    "terminal_table",
    "write_table",
]
