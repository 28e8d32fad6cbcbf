"""Cases, a row each: CSV files as people save them, and columns in memory."""
