"""Runs checked statements and returns their results; also the Python interface."""
