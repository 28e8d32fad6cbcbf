"""Networks, tables, formulas, queries and results: plain data, with no syntax and no inference."""
