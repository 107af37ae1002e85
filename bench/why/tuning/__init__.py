"""Cases that the analysis was written against."""

from why.tuning import construct_cases, minimal_cases, varied_cases, workflow_cases

CASES = minimal_cases.CASES + varied_cases.CASES + construct_cases.CASES + workflow_cases.CASES
