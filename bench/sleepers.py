"""Makefiles of sleeping jobs with random dependencies: a wide build that needs no cores."""

import random
from collections.abc import Callable

JOB_COUNT = 200
LONGEST_S = 1.5

# What a recording can see of the dependencies differs: all of them, all but on another line of
# the recipe, or none.
RECIPES = {
    "named": "\tsleep {seconds:.3f}; cat /dev/null $^ > $@\n",
    "lines": "\tsleep {seconds:.3f}\n\tcat /dev/null $^ > $@\n",
    "hidden": "\tsleep {seconds:.3f}; touch $@\n",
}


def anywhere(job: int) -> range:
    return range(job)


def nearby(job: int) -> range:
    return range(max(job - 60, 0), job)


def previous_layer(job: int) -> range:
    layer = job - job % 40
    return range(max(layer - 40, 0), layer)


SHAPES: list[Callable[[int], range]] = [anywhere, nearby, previous_layer]


def makefile(seed: int, recipe: str) -> str:
    chance = random.Random(seed)
    candidates_of = SHAPES[seed % len(SHAPES)]
    most_needs = chance.randint(1, 4)
    text = "all: " + " ".join(f"t{job}" for job in range(JOB_COUNT)) + "\n"
    for job in range(JOB_COUNT):
        candidates = candidates_of(job)
        needs = chance.sample(candidates, min(chance.randint(0, most_needs), len(candidates)))
        text += f"t{job}: " + " ".join(f"t{need}" for need in needs) + "\n"
        text += RECIPES[recipe].format(seconds=min(chance.lognormvariate(-1.2, 0.6), LONGEST_S))
    return text
