/* Bars in lanes, and the track that draws them. */
/* exported laneTrack, packLanes */

const NARROWEST_LABEL_PX = 28;
const LOWEST_LABEL_PX = 14;
/** A lane with less than this of the fullest lane's time is drawn thin. */
const SPARSE_LANE_SHARE = 0.03;
const THIN_LANE_PX = 6;
const TALLEST_TRACK_PX = 4000;
const EXCLUDED_OPACITY = 0.16;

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
     * pixel that holds several short bars is as opaque as it is full.
     * @param {Surface} surface
     * @param {(item: number, left: number, right: number, opacity: number) => void} paint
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
    lane.visit(surface, (item, left, right, opacity) => {
        const [end, bottom] = [right - (right - left > 3 ? 1 : 0), top + height];
        const included = style.included(item);
        const fade = included ? 1 : EXCLUDED_OPACITY;
        const colour = style.colour(item);
        surface.box(colour, opacity * fade, left, top, end, bottom);
        if (style.marked(item)) {
            const mark = Math.min(3, Math.ceil(height / 3));
            surface.box("ink", fade, left, bottom - mark, end, bottom);
        }
        if (included && end - left >= NARROWEST_LABEL_PX && height >= LOWEST_LABEL_PX) {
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
    const sparse = SPARSE_LANE_SHARE * highestOf(filled);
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
 * Puts each span in the first lane that is free.
 * @param {{invocation: number, start_s: number, end_s: number}[]} spans
 */
function packLanes(spans) {
    /** @type {Lane[]} */
    const lanes = [];
    for (const span of spans.toSorted((a, b) => a.start_s - b.start_s)) {
        const free = lanes.find(({ ends }) => ends[ends.length - 1] <= span.start_s);
        (free ?? lanes[lanes.push(new Lane()) - 1]).add(span.invocation, span.start_s, span.end_s);
    }
    return lanes;
}
