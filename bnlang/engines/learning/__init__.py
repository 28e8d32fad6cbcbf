"""Fitting the tables of a network to cases: by counting, and by EM where cells are missing."""
