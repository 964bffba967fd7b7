"""Statistics, tables and figures, made from finished results."""
