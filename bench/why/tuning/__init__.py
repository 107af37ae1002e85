"""Cases that the analysis was written against."""

from why.tuning import construct_cases, everyday_cases, minimal_cases, varied_cases, workflow_cases

MODULES = minimal_cases, varied_cases, construct_cases, workflow_cases, everyday_cases
CASES = [case for module in MODULES for case in module.CASES]
