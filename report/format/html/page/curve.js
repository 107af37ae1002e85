/* The predicted wall time over the number of cores. */
/* exported showCurve */

/** In pixels. It is drawn anew for each width, so that its text keeps its size. */
const CURVE_BOX = { left: 48, rightMargin: 14, top: 24, bottom: 190 };
/** Over a wider range than this, an even scale would flatten all but the first few points. */
const WIDEST_EVEN_RANGE = 20;
const UNEVEN_TICKS_S = [
    0.001, 0.01, 0.1, 1, 3, 10, 30, 60, 180, 600, 1800, 3600, 10800, 36000, 108000,
];
/** The room that a note takes. */
const NOTE_BOX = { width: 112, height: 15 };

/**
 * How high each time stands, from 0 to 1, and the times to mark.
 * @param {number[]} times
 */
function timeScale(times) {
    const [least, most] = [Math.min(...times), Math.max(...times) || 1];
    if (least === 0 || most / least <= WIDEST_EVEN_RANGE) {
        const { times: marks, step } = ticks(0, most, 5);
        return {
            height: (/** @type {number} */ time) => time / most,
            marks: marks.map((time) => ({ time, text: formatTick(time, step) })),
        };
    }
    const floor = least / 1.5;
    const marks = UNEVEN_TICKS_S.filter((time) => time >= floor && time <= most);
    return {
        height: (/** @type {number} */ time) => Math.log(time / floor) / Math.log(most / floor),
        marks: marks.map((time) => ({ time, text: formatTick(time, time) })),
    };
}

/** @param {CurvePoint} point */
function describePoint({ wall_s: wall, cpus, jobs, peak_memory_bytes: memory }) {
    const machine = `${cpus} CPU${cpus === 1 ? "" : "s"} with -j${jobs || ""}`;
    const need = memory === null ? "" : `, needing ${formatBytes(memory)}`;
    return `${formatSeconds(wall)} on ${machine}${need}`;
}

/**
 * @param {HTMLElement} svg
 * @param {Facts} facts
 * @param {Advice["curve"]} curve
 */
function drawCurve(svg, { cpus, wall_s: wall }, { points, knee }) {
    const { left, top, bottom } = CURVE_BOX;
    const right = svg.getBoundingClientRect().width - CURVE_BOX.rightMargin;
    svg.replaceChildren();
    const most = points[points.length - 1].cpus;
    const recorded = cpus >= 1 && cpus <= most;
    const scale = timeScale([...points.map((point) => point.wall_s), ...(recorded ? [wall] : [])]);
    const x = (/** @type {number} */ cores) =>
        left + 10 + (Math.log(cores) / Math.log(most)) * (right - left - 10);
    const y = (/** @type {number} */ time) => bottom - scale.height(time) * (bottom - top);
    /** @type {(x: number, y: number, anchor: string, text: string, style?: string) => Element} */
    const write = (x, y, anchor, text, style = "") =>
        svgElement(svg, "text", { x, y, "text-anchor": anchor, "class": style }, text);
    /** @type {(cores: number, time: number, name: string) => Element} */
    const note = (cores, time, name) =>
        write(
            Math.min(x(cores) + 6, right - NOTE_BOX.width),
            y(time) - 10,
            "start",
            `${name}: ${formatSeconds(time)}`,
            "note"
        );

    for (const { time, text } of scale.marks) {
        svgElement(svg, "line", { x1: left, x2: right, y1: y(time), y2: y(time) });
        write(left - 6, y(time) + 4, "end", text);
    }
    for (let cores = 1; cores <= most; cores *= 2)
        write(x(cores), bottom + 17, "middle", `${cores}`);
    svgElement(svg, "polyline", {
        points: points.map((p) => `${x(p.cpus)},${y(p.wall_s)}`).join(" "),
    });
    points.forEach((point, i) => {
        const dot = { cx: x(point.cpus), cy: y(point.wall_s), r: i === knee ? 6 : 3.5 };
        svgElement(svgElement(svg, "circle", dot), "title", {}, describePoint(point));
    });
    if (recorded) {
        svgElement(svg, "rect", { x: x(cpus) - 4, y: y(wall) - 4, width: 8, height: 8 });
        note(cpus, wall, "this run");
    }
    const best = points[knee];
    const levelsOff = knee < points.length - 1;
    const crowded =
        Math.abs(y(best.wall_s) - y(wall)) < NOTE_BOX.height &&
        Math.abs(x(best.cpus) - x(cpus)) < NOTE_BOX.width;
    if (levelsOff && !(recorded && crowded)) note(best.cpus, best.wall_s, "enough");
}

/**
 * @param {HTMLElement} root
 * @param {Facts} facts
 * @param {Advice["curve"]} curve
 */
function showCurve(root, facts, curve) {
    const { points, knee, notes } = curve;
    const svg = pick(root, "svg");
    if (points.length === 0) {
        svg.remove();
        pick(root, "p").textContent = notes.join(" ");
        return;
    }
    const remark = knee < points.length - 1 ? " More CPUs gain little." : "";
    pick(root, "p").textContent = `Predicted: ${describePoint(points[knee])}.${remark}`;
    pick(root, ".hint").textContent = notes.join(" ");
    svg.setAttribute("aria-label", points.map(describePoint).join("; "));
    new ResizeObserver(() => drawCurve(svg, facts, curve)).observe(svg);
}
