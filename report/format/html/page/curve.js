/* The predicted wall time over the number of cores. */
/* exported showCurve */

const CURVE_BOX = { left: 52, right: 505, top: 22, bottom: 190 };

/** @param {number} cpus */
const formatCores = (cpus) => `${cpus} core${cpus === 1 ? "" : "s"}`;

/**
 * @param {HTMLElement} root
 * @param {Facts} facts
 */
function showCurve(root, { curve: { points, knee }, cpus, wall_s: wall }) {
    const svg = pick(root, "svg");
    const { left, right, top, bottom } = CURVE_BOX;
    const octaves = Math.log2(points[points.length - 1].cpus);
    const recorded = cpus >= 1 && Math.log2(cpus) <= octaves;
    const longest = Math.max(recorded ? wall : 0, ...points.map((point) => point.wall_s)) || 1;
    const x = (/** @type {number} */ cores) =>
        left + 10 + (Math.log2(cores) / octaves) * (right - left - 10);
    const y = (/** @type {number} */ seconds) => bottom - (seconds / longest) * (bottom - top);
    /** @type {(x: number, y: number, anchor: string, text: string, style?: string) => Element} */
    const write = (x, y, anchor, text, style = "") =>
        svgElement(svg, "text", { x, y, "text-anchor": anchor, "class": style }, text);

    const { times, step } = ticks(0, longest, 5);
    for (const time of times) {
        svgElement(svg, "line", { x1: left, x2: right, y1: y(time), y2: y(time) });
        write(left - 6, y(time) + 4, "end", formatTick(time, step));
    }
    for (let cores = 1; cores <= 2 ** octaves; cores *= 2)
        write(x(cores), bottom + 17, "middle", `${cores}`);
    svgElement(svg, "polyline", {
        points: points.map((p) => `${x(p.cpus)},${y(p.wall_s)}`).join(" "),
    });
    /** @param {CurvePoint} point */
    const describe = (point) =>
        `${formatSeconds(point.wall_s)} on ${formatCores(point.cpus)} with -j${point.jobs || ""}` +
        (point.peak_memory_bytes === null
            ? ""
            : `, needing ${formatBytes(point.peak_memory_bytes)}`);
    points.forEach((point, i) => {
        const dot = svgElement(svg, "circle", {
            cx: x(point.cpus),
            cy: y(point.wall_s),
            r: i === knee ? 6 : 3.5,
        });
        svgElement(dot, "title", {}, describe(point));
    });
    const best = points[knee];
    if (recorded) {
        svgElement(svg, "rect", { x: x(cpus) - 4, y: y(wall) - 4, width: 8, height: 8 });
        write(x(cpus) + 9, y(wall) - 8, "start", `this run: ${formatSeconds(wall)}`, "note");
    }
    if (!recorded || Math.abs(y(best.wall_s) - y(wall)) > 14 || x(best.cpus) - x(cpus) > 100) {
        const anchor = x(best.cpus) > right - 70 ? "end" : "start";
        write(
            x(best.cpus),
            y(best.wall_s) - 11,
            anchor,
            `knee: ${formatSeconds(best.wall_s)}`,
            "note"
        );
    }
    pick(root, "p").textContent = `Predicted: ${describe(best)}. More cores gain little.`;
    svg.setAttribute("aria-label", points.map(describe).join("; "));
}
