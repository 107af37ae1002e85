"""Cases that the analysis was not tuned on. One that leads to a change in it moves to tuning.py."""

from why.case import Case

CASES: list[Case] = []
