"""Scheduling the rows of a spreadsheet."""
