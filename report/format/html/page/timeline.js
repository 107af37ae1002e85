/* Stacks one build's tracks on a time axis. */
/* exported Timeline */

const TICK_SPACING_PX = 90;

/** @param {Surface} surface */
function ticksOf({ view, width }) {
    return ticks(view.from, view.from + view.span, width / TICK_SPACING_PX);
}

/** @type {Track} */
const AXIS = {
    label: "",
    height: 20,
    draw(surface) {
        const { times, step } = ticksOf(surface);
        for (const time of times) {
            const x = Math.round(surface.x(time));
            surface.label(formatTick(time, step), x, surface.width, 10, "card");
        }
    },
    reading: (time) => (time === null ? "" : formatTick(time, 0.001)),
};

class Timeline {
    /**
     * @param {HTMLElement} plot
     * @param {Focus} focus
     * @param {Facts[]} compared all the builds on the page
     */
    constructor(plot, focus, compared) {
        const { state, build } = focus;
        this.plot = plot;
        this.focus = focus;
        this.pending = false;
        const { above, drivers } = barTracks(focus);
        this.rows = [AXIS, ...above, ...levelTracks(build.facts, compared), drivers]
            .filter((track) => track !== null)
            .map((track) => this.addRow(track));

        const redraw = () => this.redraw();
        state.watch(["tracks"], () => {
            const showsAll = compared.length === 1 || state.now.tracks === "all";
            for (const { track, label, canvas } of this.rows) {
                label.hidden = canvas.hidden = Boolean(track.minor) && !showsAll;
            }
        });
        state.watch(
            [...FILTER_KEYS, "colour", "from", "to", "job", "side", "tall", "tracks"],
            redraw
        );
        window.addEventListener("theme", redraw);
        new ResizeObserver(redraw).observe(plot);
        this.showReadings(null);
    }

    /** @param {Track} track */
    addRow(track) {
        const reading = element("span", { class: "reading" });
        const canvas = element("canvas", { "data-track": track.label, "aria-hidden": "true" });
        const name = element("b", { title: track.label }, track.label);
        const label = element("div", { class: "track-label" }, name, reading);
        if (track.unfold) label.append(this.unfolder(track.label, track.unfold));
        this.plot.append(label, canvas);
        const surface = new Surface(canvas, 1, track.height, this.focus.view);
        return { track, label, canvas, reading, surface };
    }

    /**
     * @param {string} label
     * @param {(wanted: boolean) => void} unfold
     */
    unfolder(label, unfold) {
        const { state } = this.focus;
        // Commas separate the list, and a daemon's name may have one.
        const key = label.replaceAll(",", " ");
        const tall = () => new Set(state.now.tall.split(",").filter(Boolean));
        const control = button(
            { "class": "control", "aria-label": `Taller lanes for ${label}` },
            () => state.set({ tall: [...tall().symmetricDifference(new Set([key]))].join(",") }),
            "Taller"
        );
        state.watch(["tall"], () => {
            control.setAttribute("aria-pressed", String(tall().has(key)));
            unfold(tall().has(key));
        });
        return control;
    }

    redraw() {
        if (this.pending) return;
        this.pending = true;
        requestAnimationFrame(() => this.draw());
    }

    draw() {
        this.pending = false;
        const width = Math.max(this.rows[0].canvas.clientWidth, 1);
        for (const row of this.rows.filter(({ canvas }) => !canvas.hidden)) {
            const { track, canvas, surface: old } = row;
            if (
                old.width !== width ||
                old.height !== track.height ||
                old.density !== devicePixelRatio
            ) {
                row.surface = new Surface(canvas, width, track.height, this.focus.view);
            }
            const { surface } = row;
            for (const x of ticksOf(surface).times.map((time) => surface.x(time))) {
                surface.box("line", 1, x, 0, x + 1, track.height);
            }
            track.draw(surface);
            surface.show();
        }
        this.showSelection();
    }

    /** A band across all tracks, which shows even an invocation that is thinner than a pixel. */
    showSelection() {
        const { selected, build } = this.focus;
        const { canvas, surface } = this.rows[0];
        const band = pick(this.plot, ".band");
        const left = Math.max(surface.x(build.start[selected]), 0);
        const right = Math.min(surface.x(build.end[selected]), surface.width);
        band.hidden = !(left <= right);
        band.style.left = `${canvas.offsetLeft + left - 1}px`;
        band.style.width = `${right - left + 2}px`;
    }

    /** @param {number | null} time under the pointer */
    showReadings(time) {
        for (const { track, reading } of this.rows) {
            const over = time !== null && time > this.focus.build.facts.wall_s && track !== AXIS;
            reading.textContent = track.reading && !over ? track.reading(time) : "";
        }
    }
}
