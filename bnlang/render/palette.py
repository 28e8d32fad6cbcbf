"""The colours of pictures and pages. Blue and orange stay apart for readers who confuse red and green."""

BAR = "#3b7dbf"
EVIDENCE = "#c8501e"
TITLE = "#e3edf7"
TRACK = "#ececec"
LINE = "#555555"
