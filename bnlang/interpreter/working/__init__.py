"""Worked solutions, traced from the engines that give the answers."""
