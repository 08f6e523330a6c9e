#!/usr/bin/env python3
"""Check the probabilities of `taskpack prepare` against real fixes, and fit their correction.

Reads the output of `localize.py --out`. For each scaling in `src/rank/calibration.rs`, prints the
predicted and observed frequencies, and a logistic regression on the predicted logit. To apply it,
multiply both constants of the scaling by `slope`, then add `intercept` to the scaling's intercept.
"""

import argparse
import json
import math
from itertools import pairwise
from pathlib import Path
from statistics import mean

from localize import covers_symbol, read_tasks

BIN_EDGES = (0.0, 0.1, 0.2, 0.4, 0.6, 0.8, 1.01)
NEWTON_ITERATIONS = 20
# Packs round to whole percentages, so this bound keeps the logit of 0 finite.
MIN_PROBABILITY = 0.004

# A predicted probability, and whether the predicted event occurred.
Sample = tuple[float, bool]


def compute_logit(probability: float) -> float:
    return math.log(max(probability, MIN_PROBABILITY) / max(1 - probability, MIN_PROBABILITY))


def fit_scaling(samples: list[Sample]) -> tuple[float, float]:
    """Return the slope and intercept that maximize the likelihood of `samples`."""
    slope, intercept = 1.0, 0.0
    for _ in range(NEWTON_ITERATIONS):
        slope_gradient = intercept_gradient = 0.0
        slope_hessian = cross_hessian = intercept_hessian = 0.0
        for probability, outcome in samples:
            logit = compute_logit(probability)
            predicted = 1 / (1 + math.exp(-slope * logit - intercept))
            variance = predicted * (1 - predicted)
            slope_gradient += (outcome - predicted) * logit
            intercept_gradient += outcome - predicted
            slope_hessian += variance * logit**2
            cross_hessian += variance * logit
            intercept_hessian += variance
        determinant = slope_hessian * intercept_hessian - cross_hessian**2
        slope_step = intercept_hessian * slope_gradient - cross_hessian * intercept_gradient
        intercept_step = slope_hessian * intercept_gradient - cross_hessian * slope_gradient
        slope += slope_step / determinant
        intercept += intercept_step / determinant
    return slope, intercept


def print_calibration(name: str, samples: list[Sample]) -> None:
    slope, intercept = fit_scaling(samples)
    print(f"{name}: slope {slope:.2f}, intercept {intercept:.2f}")
    for lower, upper in pairwise(BIN_EDGES):
        if selected := [sample for sample in samples if lower <= sample[0] < upper]:
            predicted = mean(probability for probability, _ in selected)
            observed = mean(outcome for _, outcome in selected)
            print(f"  predicted {predicted:.2f}  observed {observed:.2f}  count {len(selected)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", type=Path, help="a .jsonl.gz file of tasks")
    parser.add_argument("results", type=Path, help="the output file of localize.py")
    args = parser.parse_args()

    symbols_by_task = {task["id"]: task["symbols"] for task in read_tasks(args.tasks)}
    symbol_samples: list[Sample] = []
    confidence_samples: list[Sample] = []
    for result in map(json.loads, args.results.read_text().splitlines()):
        symbols = symbols_by_task[result["id"]]
        functions = [symbol for symbol in symbols if symbol["kind"] == "function"]
        entry_points = result["pack"].get("entry_points", [])
        if not functions or not entry_points:
            continue
        outcomes = []
        for entry in entry_points:
            is_changed = any(covers_symbol(entry, function) for function in functions)
            outcomes.append(is_changed)
            symbol_samples.append((entry["probability"], is_changed))
        confidence_samples.append((result["pack"]["confidence"], any(outcomes[:3])))
    print_calibration("SYMBOL_SCALING", symbol_samples)
    print_calibration("CONFIDENCE_SCALING", confidence_samples)


if __name__ == "__main__":
    main()
