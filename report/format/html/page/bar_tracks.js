/* The tracks that are made of bars: invocations, drivers, the critical path and the main stage. */
/* exported barTracks */

const NARROWEST_LABEL_PX = 28;
const LOWEST_LABEL_PX = 13;
/** Of the fullest lane. */
const SPARSE_LANE = 0.03;
const THIN_LANE_PX = 6;
const TALLEST_TRACK_PX = 4000;
const TOP_STAGE = "(top)";
const FADED = 0.16;

/** Bars that do not overlap, in time order. */
class Lane {
    constructor() {
        /** @type {number[]} */
        this.items = [];
        /** @type {number[]} */
        this.starts = [];
        /** @type {number[]} */
        this.ends = [];
        /** Element i is the total length of the first i bars. */
        this.filled = [0];
    }

    /**
     * @param {number} item
     * @param {number} start
     * @param {number} end
     */
    add(item, start, end) {
        this.filled.push(this.filled[this.items.length] + end - start);
        this.items.push(item);
        this.starts.push(start);
        this.ends.push(end);
    }

    /**
     * The item at `time`, or within `slack` of it; or -1.
     * @param {number} time
     * @param {number} slack
     */
    at(time, slack) {
        const candidates = [firstAfter(this.ends, time), firstAfter(this.ends, time - slack)];
        const found = candidates.find((i) => this.starts[i] <= time + slack);
        return found === undefined ? -1 : this.items[found];
    }

    /**
     * Visits at most one bar a pixel, so that a frame costs the same for any size of build. A
     * pixel that holds several short bars is as solid as it is full.
     * @param {Surface} surface
     * @param {(item: number, left: number, right: number, solidity: number) => void} paint
     */
    visit(surface, paint) {
        const pixel = surface.view.span / surface.width;
        let i = firstAfter(this.ends, surface.view.from);
        while (i < this.items.length) {
            const left = Math.max(Math.floor(surface.x(this.starts[i])), 0);
            if (left >= surface.width) break;
            const right = Math.min(Math.floor(surface.x(this.ends[i])), surface.width);
            const next = firstAfter(this.ends, surface.time(Math.max(right, left + 1)), i + 1);
            const full = right > left ? 1 : (this.filled[next] - this.filled[i]) / pixel;
            paint(this.items[i], left, Math.max(right, left + 1), 0.4 + 0.6 * Math.min(full, 1));
            i = next;
        }
    }
}

/**
 * @param {Surface} surface
 * @param {Lane} lane
 * @param {number} top
 * @param {number} height
 * @param {BarStyle} style
 */
function drawLane(surface, lane, top, height, style) {
    lane.visit(surface, (item, left, right, solidity) => {
        const [end, bottom] = [right - (right - left > 3 ? 1 : 0), top + height];
        const lit = style.lit(item);
        const colour = style.colour(item);
        surface.box(colour, solidity * (lit ? 1 : FADED), left, top, end, bottom);
        if (style.marked(item)) {
            const mark = Math.min(3, Math.ceil(height / 3));
            surface.box("ink", lit ? 1 : FADED, left, bottom - mark, end, bottom);
        }
        if (lit && end - left >= NARROWEST_LABEL_PX && height >= LOWEST_LABEL_PX) {
            surface.label(style.name(item), left, right, top + height / 2, colour);
        }
        if (style.selected(item)) {
            surface.box("ink", 1, left, top, Math.max(end, left + 2), bottom);
            surface.box(colour, 1, left + 2, top + 2, end - 2, bottom - 2);
        }
    });
}

/**
 * Where each lane starts, and the last one ends. A lane that only catches the odd overlap is thin.
 * @param {Lane[]} lanes
 * @param {{lane: number, track: number}} tallest in pixels
 */
function laneTops(lanes, tallest) {
    const filled = lanes.map((lane) => lane.filled[lane.items.length]);
    const sparse = SPARSE_LANE * highestOf(filled);
    const tops = [0];
    filled.forEach((time, i) => tops.push(tops[i] + (time < sparse ? THIN_LANE_PX : tallest.lane)));
    const scale = Math.min(tallest.track / tops[lanes.length], 1);
    return tops.map((top) => top * scale);
}

/**
 * @param {string} label
 * @param {Lane[]} lanes
 * @param {{lane: number, track: number}} tallest in pixels
 * @param {BarStyle} style
 * @returns {Track | null}
 */
function laneTrack(label, lanes, tallest, style) {
    if (lanes.length === 0) return null;
    const usual = laneTops(lanes, tallest);
    const unfolded = laneTops(lanes, { lane: LOWEST_LABEL_PX + 2, track: TALLEST_TRACK_PX });
    let tops = usual;
    const laneAt = (/** @type {number} */ y) => firstAfter(tops, y) - 1;
    const unfold = (/** @type {boolean} */ wanted) => (tops = wanted ? unfolded : usual);
    return {
        label,
        get height() {
            return Math.max(Math.ceil(tops[lanes.length]), 20);
        },
        unfold: unfolded[lanes.length] > usual[lanes.length] + 1 ? unfold : undefined,
        draw(surface) {
            // With more lanes than rows of pixels, one lane stands for those that share its row.
            for (let y = 0, next; y < tops[lanes.length]; y = next) {
                next = Math.max(Math.ceil(tops[laneAt(y) + 1]), y + 1);
                drawLane(surface, lanes[laneAt(y)], y, next - y - (next - y > 3 ? 1 : 0), style);
            }
        },
        invocationAt: (time, slack, y) =>
            y < tops[lanes.length] ? lanes[laneAt(Math.floor(y))].at(time, slack) : -1,
    };
}

/**
 * The group of stages that held most of each stretch of the build, named, so that nobody has to
 * tell them apart by colour alone.
 * @param {Build} build
 * @param {Focus} focus
 */
function mainGroupLane(build, focus) {
    const bins = 600;
    const width = build.facts.wall_s / bins || 1;
    const weights = focus.groups.map(() => new Float64Array(bins));
    for (let invocation = 0; invocation < build.count; invocation++) {
        const group = focus.groupOf(invocation);
        if (group < 0 || build.isDriver(invocation)) continue;
        build.eachSpan(invocation, (from, until) => {
            const [start, end] = [from / width, Math.min(until / width, bins)];
            for (let bin = Math.floor(start); bin < end; bin++) {
                weights[group][bin] += Math.min(end, bin + 1) - Math.max(start, bin);
            }
        });
    }
    const lane = new Lane();
    let [current, since] = [-1, 0];
    for (let bin = 0; bin <= bins; bin++) {
        const column = weights.map((weight) => weight[bin] || 0);
        const most = Math.max(...column);
        // A stage keeps its place until another clearly takes over.
        if (bin < bins && column[current] >= most / 3) continue;
        if (current >= 0) lane.add(current, since * width, bin * width);
        [current, since] = [most > 0 ? column.indexOf(most) : -1, bin];
    }
    return lane;
}

/**
 * @param {Build} build
 * @param {Focus} focus
 * @returns {Track}
 */
function groupTrack(build, focus) {
    let lane = mainGroupLane(build, focus);
    focus.addEventListener("regroup", () => (lane = mainGroupLane(build, focus)));
    return {
        label: "Mostly",
        height: 20,
        draw: (surface) =>
            drawLane(surface, lane, 0, 20, {
                name: (group) => focus.groups[group].name,
                colour: (group) => focus.groups[group].colour,
                lit: () => true,
                marked: () => false,
                selected: () => false,
            }),
    };
}

/**
 * @param {Build} build
 * @param {Focus} focus
 * @returns {Record<"group" | "critical" | "invocations" | "drivers", Track | null>}
 */
function barTracks(build, focus) {
    /** @type {Record<string, Lane[]>} */
    const lanes = { critical: [], invocations: [], drivers: [] };
    /** @type {(lanes: Lane[], number: number, invocation: number) => void} */
    const place = (lanes, number, invocation) => {
        while (lanes.length <= number) lanes.push(new Lane());
        build.eachSpan(invocation, (start, end) => lanes[number].add(invocation, start, end));
    };
    for (let invocation = 0; invocation < build.count; invocation++) {
        place(
            build.isDriver(invocation) ? lanes.drivers : lanes.invocations,
            build.columns.lane[invocation],
            invocation
        );
    }
    for (const invocation of build.facts.critical_path) place(lanes.critical, 0, invocation);

    /** @type {BarStyle} */
    const style = {
        name: (invocation) => build.name(invocation),
        colour: (invocation) =>
            build.isDriver(invocation) ? "driver" : focus.colourOf(invocation),
        lit: (invocation) => focus.includes(invocation),
        marked: () => false,
        selected: (invocation) => invocation === focus.invocation,
    };
    // One make or shell is told from another by what it works on.
    const placed = (/** @type {number} */ invocation) => {
        const { parent } = focus.stages[build.columns.stage[invocation]];
        const place = build.subject(invocation) ? TOP_STAGE : focus.stageName(parent);
        return place === TOP_STAGE
            ? build.name(invocation)
            : `${build.tool(invocation)} in ${place}`;
    };
    const marked = (/** @type {number} */ invocation) => build.critical[invocation] === 1;
    return {
        group: groupTrack(build, focus),
        critical: laneTrack("Critical path", lanes.critical, { lane: 21, track: 21 }, style),
        invocations: laneTrack(
            "Jobs",
            lanes.invocations,
            { lane: 28, track: 340 },
            { ...style, marked }
        ),
        drivers: laneTrack(
            "Drivers",
            lanes.drivers,
            { lane: 15, track: 200 },
            { ...style, name: placed }
        ),
    };
}
