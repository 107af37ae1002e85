#!/usr/bin/python3
"""Times the HTML report of each recording in Chromium, which draws without a GPU.

    page.py BUILDSTAT RECORDING...

enlarge.py makes large recordings. Each time is the median of three loads.
"""

import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import chromium

LOADS = 3

# Opening lasts until the first timeline is drawn. Panning is 60 frames across a quarter of the
# build, and counts the time from one frame to the next, so the browser's painting is in it.
# The first job to be selected is the slowest, since the details are indexed then.
MEASURE = """
const done = arguments[0];
const frame = () => new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
(async () => {
    while (document.getElementById("status")) await frame();
    await frame();
    const open = performance.now();
    const plot = document.querySelector(".plot");
    for (const key of "+++") plot.dispatchEvent(new KeyboardEvent("keydown", { key }));
    await frame();
    const start = performance.now();
    for (let i = 0; i < 60; i++) {
        plot.dispatchEvent(new WheelEvent("wheel", { deltaX: 20 }));
        await frame();
    }
    const pan = (performance.now() - start) / 60;
    const [input, count] = ["input", "output"].map((tag) => document.querySelector(tag));
    const [before, typed] = [count.textContent, performance.now()];
    input.value = "cc 12";
    input.dispatchEvent(new Event("input"));
    while (count.textContent === before) await frame();
    const search = performance.now() - typed;
    const pressed = performance.now();
    plot.dispatchEvent(new KeyboardEvent("keydown", { key: "n" }));
    await frame();
    done([open, pan, search, performance.now() - pressed]);
})();
"""


def main(buildstat: str, recordings: list[str]) -> None:
    print(f"{'recording':24}{'MB':>6}{'open ms':>10}{'frame ms':>10}{'search ms':>11}{'job ms':>8}")
    with tempfile.TemporaryDirectory() as folder, chromium.start(1400, 1000) as driver:
        for recording in recordings:
            page = Path(folder, "report.html")
            subprocess.run([buildstat, "report", recording, "-f", "html", "-o", page], check=True)
            loads = []
            for _ in range(LOADS):
                driver.get("about:blank")
                driver.get(page.as_uri())
                loads.append(driver.execute_async_script(MEASURE))
            opening, frame, search, job = (statistics.median(times) for times in zip(*loads))
            size = f"{Path(recording).stem:24}{page.stat().st_size / 1e6:6.1f}"
            print(f"{size}{opening:10.0f}{frame:10.1f}{search:11.0f}{job:8.0f}", flush=True)


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    main(sys.argv[1], sys.argv[2:])
