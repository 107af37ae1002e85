"""Cases that the analysis was written against."""

from why.tuning import (
    cargo_cases, construct_cases, everyday_cases, generator_cases, make_cases, minimal_cases,
    varied_cases, workflow_cases,
)

MODULES = [
    minimal_cases, varied_cases, construct_cases, workflow_cases, everyday_cases, make_cases,
    generator_cases, cargo_cases,
]
CASES = [case for module in MODULES for case in module.CASES]
