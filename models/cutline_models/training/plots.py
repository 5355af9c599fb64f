"""ROC and calibration plots."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from sklearn.calibration import calibration_curve
from sklearn.metrics import roc_curve

from cutline_models.pixels.ranker.terms import Array


def write_plots(folder: Path, scores: dict[str, Array], false: Array) -> list[Path]:
    """`scores` is by method, with NaN for a post that was not checked."""
    roc, calibration = (Figure(figsize=(6, 4.5), layout="constrained") for _ in range(2))
    curves = roc.subplots()
    curves.set(xlabel="Honest posts accused", ylabel="False posts caught", title="ROC")
    curves.set_xscale("symlog", linthresh=0.01)
    curves.set_xticks([0, 0.01, 0.1, 1], ["0", "1%", "10%", "100%"])
    curves.set(xlim=(0, 1), ylim=(0, 1))
    reliability = calibration.subplots()
    reliability.set(xlabel="Score", ylabel="Share that is false", title="Calibration")
    reliability.plot([0, 1], [0, 1], ":", color="grey")
    for name, raw in scores.items():
        filled = np.nan_to_num(raw, nan=0.5)
        curves.plot(*roc_curve(false, filled)[:2], label=name)
        observed, predicted = calibration_curve(false, filled, n_bins=10, strategy="quantile")
        reliability.plot(predicted, observed, "o-", label=name)
    folder.mkdir(parents=True, exist_ok=True)
    paths = [folder / "roc.png", folder / "calibration.png"]
    for figure, path in zip((roc, calibration), paths, strict=True):
        figure.axes[0].legend()
        figure.axes[0].grid(alpha=0.3)
        figure.savefig(path, dpi=130)
    return paths
