"""Spreadsheets in and out."""

from publishing.imports.sheets.reading import Problem, Row, Sheet, read_schedule
from publishing.imports.sheets.writing import write_csv

__all__ = ["Problem", "Row", "Sheet", "read_schedule", "write_csv"]
