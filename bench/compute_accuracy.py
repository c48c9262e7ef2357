#!/usr/bin/env python3
"""How far the presets' step times, peak memory and kernel times are from measurements.

"Fitted" figures are those of the presets, which were fitted to these measurements. "Left out" figures come from fits
without the measurement's source, or without its fifth of the shapes. docs/performance.md has the tables.
"""

import argparse
import zlib
from pathlib import Path
from typing import Iterable

import numpy as np

import fit_compute
from least_squares import Array
from measured import ATTENTION, CONVOLUTION, PAX, PAX_STEP_US, Measured, Settings, source_of
from tables import print_heading, print_row

# The median, the 90th percentile and the worst, a little above what the presets reach.
LIMITS = {"steps": (0.05, 0.11, 0.16), "peak memory": (0.02, 0.04, 0.05), "matrix products": (0.08, 0.35, np.inf),
          "Pax step": (0.07, 0.07, 0.07), "Pax kernels": (0.17, 0.5, np.inf),
          "other kernels on AMD": (0.45, 0.65, 0.75)}


def errors_of(ratios: Iterable[float]) -> Array:
    return np.fromiter(ratios, np.float64) - 1


def quantiles(errors: Array) -> Array:
    return np.asarray(np.quantile(abs(errors), [0.5, 0.9, 1]))


def summary(errors: Array) -> str:
    return "{:.1%} / {:.1%}".format(*quantiles(errors)) if len(errors) > 1 else f"{errors[0]:+.1%}"


def pax_errors(measured: Measured, settings: Settings) -> dict[str, Array]:
    step_us, kernels = measured.plan_profile(PAX, settings)
    return {"Pax step": errors_of([step_us / PAX_STEP_US]),
            "Pax kernels": errors_of(each.predicted_us / each.measured_us for each in kernels)}


def preset_errors(measured: Measured) -> dict[str, Array]:
    times, memories = zip(*measured.plan_steps(measured.steps, {}))
    errors = {"steps": errors_of(times), "peak memory": errors_of(memories),
              "matrix products": errors_of(measured.plan_products(measured.products, {}))} | pax_errors(measured, {})
    # No fit has seen these kernels.
    errors["other kernels on AMD"] = errors_of(
        each.predicted_us / each.measured_us for profile in (ATTENTION, CONVOLUTION)
        for each in measured.plan_profile(profile, {})[1] if each.kind != "attention")
    return errors


def left_out_errors(measured: Measured) -> dict[str, Array]:
    constants = {gpu: measured.constants(gpu) for gpu in fit_compute.GPUS}
    base = {each.name: constants["a100"][each.name] for each in fit_compute.KERNEL}
    steps = fit_compute.step_errors_left_out(measured, constants)
    values = [fit_compute.product_values(constants[gpu], name) for gpu, name in fit_compute.product_groups(measured)]
    fifths = [zlib.crc32("{batch} {m} {n} {k}".format(**each).encode()) % 5 for each in measured.products]
    products = fit_compute.product_problem(measured, base).errors_left_out(np.array(values), fifths)
    # Without its profile, the A100 has the guesses that the fit starts from, and the H100's products.
    guesses = [each.typical for each in fit_compute.KERNEL]
    unfitted = fit_compute.kernel_settings(guesses + fit_compute.product_values(constants["h100"], "matmul_bf16"))
    return {"steps": steps, "matrix products": products} | pax_errors(measured, unfitted)


def print_tables(measured: Measured, fitted: dict[str, Array], left_out: dict[str, Array]) -> None:
    print_heading("Error of steps, memory and kernels", "figure", ["rows", "fitted", "left out"])
    for name, errors in fitted.items():
        cells = ([summary(errors), summary(left_out[name])] if name in left_out else
                 ["", f"{summary(errors)}, worst {quantiles(errors)[2]:.1%}"])
        print_row(name, f"{len(errors):,}", *cells)
    print_heading("Error of matrix products, by GPU", "GPU", ["rows", "fitted", "left out"])
    gpus = np.array([each["gpu"] for each in measured.products])
    for gpu in sorted(set(gpus)):
        print_row(gpu, f"{sum(gpus == gpu):,}",
                  *(summary(each["matrix products"][gpus == gpu]) for each in (fitted, left_out)))
    print_heading("Error of each step", "step", ["source", "fitted", "left out", "peak memory"])
    for step, *own in zip(measured.steps, fitted["steps"], left_out["steps"], fitted["peak memory"]):
        print_row(step["name"], source_of(step), *(f"{each:+.1%}" for each in own))


def check(fitted: dict[str, Array]) -> None:
    for name, errors in fitted.items():
        print(f"{name}: {summary(errors)}, worst {quantiles(errors)[2]:.1%}")
    worse = [name for name, errors in fitted.items() if any(quantiles(errors) > LIMITS[name])]
    if worse:
        raise SystemExit(f"The error is above its limit for: {', '.join(worse)}.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("tutti")
    parser.add_argument("folder", type=Path, help="has steps/, measured/ and profiles/")
    parser.add_argument("--check", action="store_true", help="leave nothing out, and fail if an error has grown")
    arguments = parser.parse_args()
    measured = Measured(arguments.tutti, arguments.folder)
    fitted = preset_errors(measured)
    if arguments.check:
        check(fitted)
    else:
        print_tables(measured, fitted, left_out_errors(measured))


if __name__ == "__main__":
    main()
