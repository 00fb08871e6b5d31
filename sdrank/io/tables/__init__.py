"""Files, sheets and DataFrames become tables: headings, and columns of cells."""
