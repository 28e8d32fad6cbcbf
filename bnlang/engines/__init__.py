"""Model and query in, result out. No syntax, no printing."""
