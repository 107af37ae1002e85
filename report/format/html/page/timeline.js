/* Stacks the tracks on one time axis, with their legend. */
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
     * @param {HTMLElement} root
     * @param {Build} build
     * @param {Focus} focus
     * @param {View} view
     */
    constructor(root, build, focus, view) {
        this.root = root;
        this.build = build;
        this.focus = focus;
        this.view = view;
        this.plot = pick(root, ".plot");
        this.pending = false;
        const bars = barTracks(build, focus);
        const { bound, resources } = levelTracks(build.facts);
        this.rows = [
            AXIS,
            bars.group,
            bars.critical,
            bars.invocations,
            bound,
            ...resources,
            bars.drivers,
        ]
            .filter(/** @returns {track is Track} */ (track) => track !== null)
            .map((track) => this.addRow(track));

        const redraw = () => this.redraw();
        view.addEventListener("change", redraw);
        focus.addEventListener("change", redraw);
        focus.addEventListener("regroup", () => this.showLegend());
        window.addEventListener("theme", redraw);
        new ResizeObserver(redraw).observe(this.plot);
        this.showLegend();
        this.showReadings(null);
    }

    /** @param {Track} track */
    addRow(track) {
        const reading = element("span", { class: "reading" });
        const canvas = element("canvas", { "data-track": track.label });
        const label = element(
            "div",
            { class: "track-label" },
            element("b", {}, track.label),
            reading
        );
        if (track.unfold) label.append(this.unfolder(track.label, track.unfold));
        this.plot.append(label, canvas);
        return { track, canvas, reading, surface: new Surface(canvas, 1, track.height, this.view) };
    }

    /**
     * @param {string} label
     * @param {(wanted: boolean) => void} unfold
     */
    unfolder(label, unfold) {
        const attributes = { "aria-pressed": "false", "aria-label": `${label}: taller lanes` };
        const toggle = () => {
            const wanted = control.getAttribute("aria-pressed") === "false";
            control.setAttribute("aria-pressed", String(wanted));
            unfold(wanted);
            this.redraw();
        };
        const control = button({ ...attributes, class: "control" }, toggle, "Taller");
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
        for (const row of this.rows) {
            const { track, canvas } = row;
            const old = row.surface;
            if (
                old.width !== width ||
                old.height !== track.height ||
                old.density !== devicePixelRatio
            ) {
                row.surface = new Surface(canvas, width, track.height, this.view);
            }
            const { surface } = row;
            for (const x of ticksOf(surface).times.map((time) => surface.x(time))) {
                surface.box("line", 1, x, 0, x + 1, track.height);
            }
            track.draw(surface);
            surface.show();
        }
    }

    /** @param {number | null} time under the pointer */
    showReadings(time) {
        for (const { track, reading } of this.rows) {
            const over = time !== null && time > this.build.facts.wall_s;
            reading.textContent = track.reading && !over ? track.reading(time) : "";
        }
    }

    showLegend() {
        const { focus, build } = this;
        // Stages are numbered in the order in which they started. The rest comes last.
        const entries = focus.groups
            .filter(({ used }) => used)
            .sort((a, b) => (a.stage || focus.stages.length) - (b.stage || focus.stages.length))
            .map(({ name, colour, stage }) =>
                stage
                    ? button(
                          { title: "Show only this stage" },
                          () => focus.setScope(stage),
                          swatch(colour),
                          name
                      )
                    : element("span", {}, swatch(colour), name)
            );
        if (build.facts.critical_path.length > 0) {
            entries.push(
                element("span", {}, element("span", { class: "swatch mark" }), "critical path")
            );
        }
        const legend = pick(this.root, ".legend");
        if (legend.contains(document.activeElement)) this.plot.focus({ preventScroll: true });
        legend.replaceChildren(...scopeChip(focus), ...entries);
    }
}
