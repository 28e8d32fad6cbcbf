"""Turns an AST into checked steps, or into all its mistakes. It runs no inference and writes no file."""
