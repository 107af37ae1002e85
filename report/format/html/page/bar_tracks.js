/* The tracks that are made of bars: the main stage, and each kind of invocation. */
/* exported barTracks */

const TOP_STAGE = "(top)";
/** The main stage is found for each of this many stretches of the build. */
const GROUP_BINS = 600;
/** A failure may take no time at all, and must still be seen and hit. */
const FAILURE_MARK_PX = 6;
const FAILURE_LANE_PX = 20;
/** Any further failures at one time are still marked in Jobs. */
const MOST_FAILURE_LANES = 8;

/**
 * The group of stages that held most of each stretch of the build, named, so that nobody has to
 * tell them apart by colour alone.
 * @param {Focus} focus
 */
function mainGroupLane(focus) {
    const { build } = focus;
    const width = build.facts.wall_s / GROUP_BINS || 1;
    const weights = focus.groups.map(() => new Float64Array(GROUP_BINS));
    // The work in a bin may begin after its start, and be over before its end.
    const firsts = new Float64Array(GROUP_BINS).fill(Infinity);
    const lasts = new Float64Array(GROUP_BINS);
    for (let invocation = 0; invocation < build.count; invocation++) {
        const group = focus.groupOf(invocation);
        if (group < 0 || build.isDriver(invocation)) continue;
        build.eachSpan(invocation, (from, until) => {
            const [start, end] = [from / width, Math.min(until / width, GROUP_BINS)];
            for (let bin = Math.floor(start); bin < end; bin++) {
                const first = Math.max(start, bin);
                const last = Math.min(end, bin + 1);
                weights[group][bin] += last - first;
                firsts[bin] = Math.min(firsts[bin], first);
                lasts[bin] = Math.max(lasts[bin], last);
            }
        });
    }
    const lane = new Lane();
    let [current, since] = [-1, 0];
    for (let bin = 0; bin <= GROUP_BINS; bin++) {
        const column = weights.map((weight) => weight[bin] || 0);
        const most = Math.max(...column);
        // A stage keeps its place until another clearly takes over, or nothing runs.
        if (most > 0 && column[current] >= most / 3) continue;
        if (current >= 0) lane.add(current, firsts[since] * width, lasts[bin - 1] * width);
        [current, since] = [most > 0 ? column.indexOf(most) : -1, bin];
    }
    return lane;
}

/**
 * @param {Focus} focus
 * @returns {Track}
 */
function groupTrack(focus) {
    let lane = new Lane();
    focus.state.watch(COLOUR_KEYS, () => (lane = mainGroupLane(focus)));
    return {
        label: "Mostly",
        height: 20,
        draw: (surface) =>
            drawLane(surface, lane, 0, 20, {
                name: (group) => focus.groups[group].name,
                colour: (group) => focus.groups[group].colour,
                included: () => true,
                marked: () => false,
                selected: () => false,
            }),
    };
}

/**
 * @param {Build} build
 * @param {number[]} invocations
 */
function spansOf({ start, end }, invocations) {
    return invocations.map((i) => ({ invocation: i, start_s: start[i], end_s: end[i] }));
}

/**
 * A bar that is too short for its name has that on its left.
 * @param {Surface} surface
 * @param {Build} build
 * @param {Lane} lane
 * @param {number} top
 */
function drawFailures(surface, build, lane, top) {
    let free = 0;
    for (const invocation of lane.items) {
        const right = surface.x(build.end[invocation]);
        const left = Math.min(surface.x(build.start[invocation]), right - FAILURE_MARK_PX);
        const [name, y] = [`✕ ${build.name(invocation)}`, top + FAILURE_LANE_PX / 2];
        surface.box("failed", 1, left, top, right, top + FAILURE_LANE_PX - 1);
        const [from, to] = [Math.max(left, free), Math.min(right, surface.width)];
        const width = surface.context.measureText(name).width + 9;
        if (to - from >= width) surface.label(name, from, to, y, "failed");
        else if (left - width >= free) surface.label(name, left - width, left, y, "driver");
        free = Math.max(right, 0);
    }
}

/**
 * @param {Build} build
 * @returns {Track | null}
 */
function failureTrack(build) {
    const lanes = packLanes(spansOf(build, [...build.failed])).slice(0, MOST_FAILURE_LANES);
    if (lanes.length === 0) return null;
    return {
        label: "Failed",
        height: lanes.length * FAILURE_LANE_PX,
        draw: (surface) =>
            lanes.forEach((lane, i) => drawFailures(surface, build, lane, i * FAILURE_LANE_PX)),
        invocationAt(time, slack, y) {
            const lane = lanes[Math.floor(y / FAILURE_LANE_PX)];
            return lane?.at(time, (slack / SLACK_PX) * FAILURE_MARK_PX) ?? -1;
        },
    };
}

/**
 * One make or shell is told from another by what it works on.
 * @param {Build} build
 * @param {number} invocation
 */
function driverName(build, invocation) {
    const { parent } = build.stages.items[build.columns.stage[invocation]];
    const place = build.subject(invocation) ? TOP_STAGE : build.stages.name(parent);
    return place === TOP_STAGE ? build.name(invocation) : `${build.tool(invocation)} in ${place}`;
}

/**
 * @param {Focus} focus
 * @returns {{above: (Track | null)[], drivers: Track | null}} to go above and below the levels
 */
function barTracks(focus) {
    const { build } = focus;
    /** @type {Record<string, Lane[]>} */
    const lanes = { critical: [], invocations: [], drivers: [] };
    /** @type {(lanes: Lane[], number: number, invocation: number) => void} */
    const place = (lanes, number, invocation) => {
        while (lanes.length <= number) lanes.push(new Lane());
        build.eachSpan(invocation, (start, end) => lanes[number].add(invocation, start, end));
    };
    for (let invocation = 0; invocation < build.count; invocation++) {
        const kind = build.isDriver(invocation) ? lanes.drivers : lanes.invocations;
        place(kind, build.columns.lane[invocation], invocation);
    }
    for (const invocation of build.facts.critical_path) place(lanes.critical, 0, invocation);

    /** @type {BarStyle} */
    const style = {
        name: (i) => (build.isDriver(i) ? driverName(build, i) : build.name(i)),
        colour: (i) => (build.isDriver(i) && !build.failed.has(i) ? "driver" : focus.colourOf(i)),
        included: (i) => focus.included[i] === 1,
        marked: () => false,
        selected: (i) => i === focus.selected,
    };
    const marked = (/** @type {number} */ invocation) => build.critical[invocation] === 1;
    // A shell is paused along with the program that it runs, which has the better name.
    const holds = build.facts.holds.filter((h) => !h.is_pause || !build.isDriver(h.invocation));
    const small = { lane: 17, track: 102 };
    const daemons = build.facts.daemons.map(({ name, cpu_s: cpu, invocations }) => {
        const spans = spansOf(build, invocations ?? []);
        const track = laneTrack(`In ${printable(name)}`, packLanes(spans), small, style);
        if (track) track.reading = (time) => (time === null ? `${formatSeconds(cpu)} cpu` : "");
        return track;
    });
    const held = laneTrack("Held", packLanes(holds), small, { ...style, colour: () => "held" });
    const heldAt = (/** @type {number} */ time) =>
        holds.filter((hold) => hold.start_s <= time && time < hold.end_s).length;
    if (held) held.reading = (time) => (time === null ? "" : formatCount(heldAt(time)));
    const drivers = laneTrack("Drivers", lanes.drivers, { lane: 16, track: 200 }, style);
    if (drivers) drivers.minor = true;
    return {
        above: [
            groupTrack(focus),
            failureTrack(build),
            laneTrack("Critical path", lanes.critical, { lane: 21, track: 21 }, style),
            laneTrack("Jobs", lanes.invocations, { lane: 28, track: 340 }, { ...style, marked }),
            held,
            ...daemons,
        ],
        drivers,
    };
}
