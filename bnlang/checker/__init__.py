"""Turns an AST into checked steps, or into all of its mistakes. It asks no engine and writes no file."""
