"""Draws the README's chart from the figures in docs/performance.md. Needs Matplotlib."""

import re
import sys
from pathlib import Path

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

DOCS = Path(__file__).resolve().parent.parent / "docs"

# Every row that matches is drawn, under its workload's title if it has one.
REAL_KERNEL = re.compile(r"a new variant of `(.+)`, against nvcc")
TITLES = {
    "cutlass_gemm": "CUTLASS sm_80 GEMM",
    "cute_copy": "CuTe tiled copy",
    "deepgemm_bf16": "DeepGEMM bf16",
    "deepgemm_fp8": "DeepGEMM fp8",
    "flashinfer_decode": "FlashInfer decode",
    "flashinfer_prefill": "FlashInfer prefill",
    "host_code": "A CUB kernel with host code",
}

# A row of the page, and its label in the chart.
LABELS = {
    "256 new `cub` variants, against 16 NVRTC threads": "256 new CUB kernels\nvs 16 NVRTC threads",
    "256 new `cub` variants, against 16 threads with `-pch`": "256 new CUB kernels\nvs 16 NVRTC threads with -pch",
    "a new `cub` kernel in a fresh process, against NVRTC": "A new CUB kernel in a fresh process\nvs NVRTC",
    "a disk hit of `cub`, against CuPy": "A cached CUB kernel in a fresh process\nvs CuPy",
    "a disk hit of `cub`, against cuda.core's file cache": "A cached CUB kernel in a fresh process\nvs cuda.core",
    "tuning 128 CUB variants, against NVRTC one by one": "Tuning 128 variants\nvs NVRTC, one by one",
}


def draw(axes: Axes, title: str, rows: dict[str, list[str]]) -> None:
    """`rows` has the page's cells for each label."""
    ratios = [float(row[3].removesuffix("x as fast")) for row in rows.values()]
    bars = axes.barh(list(rows), ratios, color="#c8551b", height=0.6)
    texts = [f"{ratio:.1f}x  ({row[1]} vs {row[2]})" for ratio, row in zip(ratios, rows.values())]
    axes.bar_label(bars, texts, padding=4)
    axes.set_title(title, loc="left", fontweight="bold")
    axes.set_xlim(0, 1.55 * max(ratios))
    axes.invert_yaxis()
    axes.spines[["top", "right"]].set_visible(False)


def main() -> None:
    lines = (DOCS / "performance.md").read_text(encoding="utf-8").splitlines()
    rows = {cells[0]: cells for cells in (line[2:-2].split(" | ") for line in lines if line.startswith("| "))}
    real = {TITLES.get(match[1], match[1]): row for what, row in rows.items() if (match := REAL_KERNEL.fullmatch(what))}
    if missing := (LABELS.keys() - rows.keys()) | (set() if real else {REAL_KERNEL.pattern}):
        sys.exit(f"docs/performance.md lacks the rows: {'; '.join(sorted(missing))}")

    matplotlib.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "kiln", "font.size": 9})
    heights = [0.3 * len(real), 0.45 * len(LABELS)]
    figure = Figure(figsize=(8, sum(heights) + 1.2), layout="constrained")
    # Each part has its own scale, since the ratios differ tenfold.
    top, bottom = figure.subplots(2, height_ratios=heights)
    draw(top, "A new variant of a real kernel, vs nvcc", real)
    draw(bottom, "Many kernels, and fresh processes", {label: rows[what] for what, label in LABELS.items()})
    bottom.set_xlabel("kiln's speed, as a multiple of the baseline's")
    figure.savefig(DOCS / "speed.svg", metadata={"Date": None, "Creator": None})


if __name__ == "__main__":
    main()
