"""Assignments: rubrics and their variants, submissions, marks, handouts and autograders."""
