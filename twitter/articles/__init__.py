"""Reading the page behind a link."""
