"""Spreadsheets in and out."""

from publishing.sheets.reading import Problem, Row, Sheet, read_schedule
from publishing.sheets.writing import write_csv

__all__ = ["Problem", "Row", "Sheet", "read_schedule", "write_csv"]
