/* The tracks that show a level over time: the bound, CPU, memory, disk and paging. */
/* exported levelTracks */

/** Further above the peak than this, the memory limit would flatten the graph. */
const FARTHEST_LIMIT = 3;
/** A graph is as tall as this at least, so that a trickle does not look like a flood. */
const NOTABLE_BYTES_PER_S = 10 * 2 ** 20;
const NOTABLE_FAULTS_PER_S = 500;
/** Any host's own services use up to this much now and then. */
const NOTABLE_OTHERS_CORES = 0.5;

/**
 * One value for each column of pixels: the mean of the steps that it covers, or their highest.
 * A column with nothing known is NaN.
 * @param {Surface} surface
 * @param {number[]} ends when each step ends
 * @param {Figure[]} values
 */
function perPixel(surface, ends, values, highest = false) {
    const sums = new Float64Array(surface.width);
    const covered = new Float64Array(surface.width);
    for (let i = firstAfter(ends, surface.view.from); i < ends.length; i++) {
        const left = Math.max(surface.x(ends[i - 1] || 0), 0);
        const right = Math.min(surface.x(ends[i]), surface.width);
        const value = values[i];
        if (left >= surface.width) break;
        for (let x = Math.floor(left); value !== null && x < right; x++) {
            const part = Math.min(right, x + 1) - Math.max(left, x);
            sums[x] = highest ? Math.max(sums[x], value) : sums[x] + value * part;
            covered[x] = highest ? 1 : covered[x] + part;
        }
    }
    for (let x = 0; x < sums.length; x++) sums[x] /= covered[x];
    return sums;
}

/** @param {Figure[]} values */
function highestOf(values) {
    return values.reduce((/** @type {number} */ most, value) => Math.max(most, value || 0), 0);
}

/**
 * @param {number[]} ends
 * @param {number} time
 */
function stepAt(ends, time) {
    return Math.min(firstAfter(ends, time), ends.length - 1);
}

/**
 * @param {Facts} facts
 * @param {Facts[]} compared all the builds on the page, which share its scale
 * @param {Level} level
 * @returns {Track | null}
 */
function levelTrack(facts, compared, level) {
    const { label, key, colour, format, height, highest, minor } = level;
    const { end_s: ends, [key]: values } = facts.slices;
    const peak = highestOf(values);
    const sharedPeak = highestOf(compared.map(({ slices }) => highestOf(slices[key])));
    if (values.every((value) => value === null) || sharedPeak <= (level.shownAbove ?? 0))
        return null;
    const limitOf = (/** @type {Facts} */ each) => level.limit?.(each, sharedPeak) ?? 0;
    const limit = limitOf(facts);
    const top = Math.max(sharedPeak, ...compared.map(limitOf), level.least ?? 0);
    const scale = (height - 3) / (top || 1);
    return {
        label,
        minor,
        height,
        draw(surface) {
            const tops = perPixel(surface, ends, values, highest).map((v) => height - v * scale);
            tops.forEach((top, x) => {
                const before = Number.isFinite(tops[x - 1]) ? tops[x - 1] : top;
                surface.box(colour, 0.4, x, top, x + 1, height);
                surface.box(colour, 1, x, Math.min(top, before), x + 1, Math.max(top, before) + 1);
            });
            const y = height - limit * scale;
            for (let x = 0; limit && x < surface.width; x += 8)
                surface.box("quiet", 1, x, y - 1, x + 4, y);
        },
        reading(time) {
            if (time !== null) return format(values[stepAt(ends, time)]);
            return peak > 0 ? `peak ${format(peak)}` : "none";
        },
    };
}

/**
 * @param {Facts} facts
 * @returns {Track}
 */
function boundTrack({ bounds, slices }) {
    /** @param {number[]} shares */
    const largest = (shares) => shares.indexOf(Math.max(...shares));
    return {
        label: "Bound",
        height: 26,
        draw(surface) {
            const shares = slices.shares.map((share) => perPixel(surface, slices.end_s, share));
            for (let x = 0; x < surface.width; x++) {
                for (let b = 0, floor = surface.height; b < bounds.length; b++) {
                    const top = floor - shares[b][x] * surface.height;
                    surface.box(bounds[b], 1, x, top, x + 1, floor);
                    floor = top;
                }
            }
            const leader = (/** @type {number} */ x) => largest(shares.map((share) => share[x]));
            for (let x = 1, from = 0; x <= surface.width; x++) {
                if (x < surface.width && leader(x) === leader(from)) continue;
                const bound = bounds[leader(from)];
                if (bound && x - from >= NARROWEST_LABEL_PX) {
                    const middle = surface.height / 2;
                    const width = surface.label(bound, from, x, middle, bound);
                    surface.box(bound, 1, from, middle - 7, from + width, middle + 7);
                }
                from = x;
            }
        },
        reading(time) {
            if (time === null || slices.end_s.length === 0) return "";
            const shares = slices.shares.map((share) => share[stepAt(slices.end_s, time)]);
            return `${bounds[largest(shares)]} ${formatShare(Math.max(...shares))}`;
        },
    };
}

/**
 * A row for each CPU of the host, as dark as it was busy with anybody's work.
 * @param {Facts["cores"]} cores
 * @returns {Track | null}
 */
function coreTrack({ end_s: ends, busy }) {
    if (busy.length === 0 || ends.length === 0) return null;
    const pitch = Math.max(Math.min(9, Math.floor(128 / busy.length)), 1);
    const thickness = pitch > 3 ? pitch - 1 : pitch;
    return {
        label: "Each CPU",
        minor: true,
        height: Math.max(pitch * busy.length, 18),
        draw(surface) {
            busy.forEach((steps, core) => {
                const [percents, top] = [perPixel(surface, ends, steps), core * pitch];
                for (let from = 0, x = 1; x <= percents.length; x++) {
                    if (percents[x] === percents[from]) continue;
                    surface.box(
                        "cpu",
                        0.06 + percents[from] * 0.0094,
                        from,
                        top,
                        x,
                        top + thickness
                    );
                    from = x;
                }
            });
        },
        reading(time) {
            if (time === null) return "";
            const step = stepAt(ends, time);
            const working = busy.filter((core) => (core[step] || 0) >= 50);
            return `${working.length} of ${busy.length} busy`;
        },
    };
}

/**
 * @param {Facts} facts
 * @param {Facts[]} compared
 * @returns {(Track | null)[]}
 */
function levelTracks(facts, compared) {
    const track = (/** @type {Level} */ level) => levelTrack(facts, compared, level);
    /** @type {(colour: string, format: Format, least: number) => Omit<Level, "label" | "key">} */
    const rate = (colour, format, least) => ({
        colour,
        format: (value) => (value === null ? "-" : `${format(value)}/s`),
        least,
        height: 30,
        minor: true,
    });
    const bytes = rate("disk", formatBytes, NOTABLE_BYTES_PER_S);
    const faults = rate("memory", formatCount, NOTABLE_FAULTS_PER_S);
    /** @type {Format} */
    const cores = (used) => {
        // A daemon may use more than the build is allowed.
        const whole = used !== null && used <= facts.cpus ? `of ${facts.cpus}` : "cores";
        return used === null ? "-" : `${used.toFixed(facts.cpus % 1 ? 2 : 1)} ${whole}`;
    };
    /** @type {Level} */
    const cpu = { label: "CPU", key: "cores", colour: "cpu", format: cores, height: 52 };
    return [
        boundTrack(facts),
        track({ ...cpu, limit: (each) => each.cpus }),
        track({
            ...cpu,
            label: "Others",
            key: "others_cores",
            colour: "contention",
            height: 30,
            least: facts.cpus,
            shownAbove: NOTABLE_OTHERS_CORES,
        }),
        coreTrack(facts.cores),
        track({
            label: "Memory",
            key: "memory_bytes",
            colour: "memory",
            format: formatBytes,
            limit: ({ memory_bytes: allowed }, peak) =>
                allowed !== null && allowed <= FARTHEST_LIMIT * peak ? allowed : 0,
            height: 52,
            highest: true,
        }),
        track({ ...bytes, label: "Read", key: "read_bytes_per_s" }),
        track({ ...bytes, label: "Written", key: "write_bytes_per_s" }),
        track({ ...faults, label: "Faults", key: "major_faults_per_s" }),
        track({ ...faults, label: "Refaults", key: "refaults_per_s" }),
    ];
}
