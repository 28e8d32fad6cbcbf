"""Text to a typed AST with source spans."""
