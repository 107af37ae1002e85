/* The timelines of a page, with the controls, the legend and the details that they share. */
/* exported addTimelines, keepClearOfDetails */

/** A bound with less than this of every slice is not to be seen on its track. */
const VISIBLE_BOUND_SHARE = 0.1;
/** A lane's height, and a little more. */
const CLEARANCE_PX = 40;

/**
 * A narrow window has the details along its bottom. This scrolls a point out from under them.
 * @param {number} y in the window
 */
function keepClearOfDetails(y) {
    const { height, left } = pick(document, ".selected").getBoundingClientRect();
    const isBeneath = left < pick(document, ".plots").getBoundingClientRect().right;
    const lowest = innerHeight - height - CLEARANCE_PX;
    if (height > 0 && isBeneath && y > lowest) scrollBy(0, y - lowest);
}

/**
 * @param {HTMLElement} root
 * @param {Focus[]} foci
 */
function connectLegend(root, foci) {
    const [{ state }] = foci;
    state.watch(COLOUR_KEYS, () => {
        const entries = foci[0].groups
            .filter(({ used }) => used)
            .map(({ name, colour, stage }) => {
                if (stage === "") return element("span", {}, swatch(colour), name);
                const attributes = { title: "Show only this stage" };
                return button(attributes, () => state.set({ stage }), swatch(colour), name);
            });
        const mark = element("span", { class: "swatch mark" });
        refill(pick(root, ".legend"), [...entries, element("span", {}, mark, "critical path")]);
    });
    state.watch(FILTER_KEYS, () => refill(pick(root, ".chips"), filterChips(foci[0])));
    const { facts } = foci[0].build;
    const shown = facts.bounds.filter((_, bound) =>
        foci.some(({ build }) => highestOf(build.facts.slices.shares[bound]) >= VISIBLE_BOUND_SHARE)
    );
    pick(root, ".glossary").append(...termList(facts, ["bound", ...shown]));
}

/**
 * @param {HTMLElement} root
 * @param {State} state
 * @param {() => Focus} current
 */
function connectControls(root, state, current) {
    for (const control of root.querySelectorAll("[data-key]")) {
        const key = control.getAttribute("data-key") ?? "";
        control.addEventListener("click", () => keyActions(current()).get(key)?.());
        connectKeys(/** @type {HTMLElement} */ (control), current);
    }
    const colour = /** @type {HTMLSelectElement} */ (pick(root, "select"));
    colour.addEventListener("change", () => state.set({ colour: colour.value }));
    state.watch(
        ["colour"],
        () => (colour.value = state.now.colour === "phase" ? "phase" : "stage")
    );
    const tracks = pick(root, ".all-tracks");
    const showsAll = () => state.now.tracks === "all";
    tracks.hidden = current().build.facts.side === null;
    tracks.addEventListener("click", () => state.set({ tracks: showsAll() ? "" : "all" }));
    state.watch(["tracks"], () => tracks.setAttribute("aria-pressed", String(showsAll())));
}

/**
 * @param {HTMLElement} panel
 * @param {() => Focus} current
 * @param {HTMLElement[]} plots by side
 */
function connectSelection(panel, current, plots) {
    const { state } = current();
    let { side } = current();
    state.watch(["job", "side", ...COLOUR_KEYS], () => {
        const focus = current();
        const { selected, build } = focus;
        if (selected < 0 && panel.contains(document.activeElement)) {
            plots[side].focus({ preventScroll: true });
        }
        side = focus.side;
        panel.hidden = selected < 0;
        if (selected < 0) return panel.replaceChildren();
        const attributes = { "class": "control", "aria-label": "Close", "data-id": "close" };
        const close = button(attributes, () => state.set(NO_SELECTION), "×");
        const name = element("h3", {}, ...failureBadge(build, selected), build.name(selected));
        const title = build.facts.side?.title;
        refill(panel, [
            element("header", {}, name, close),
            ...(title ? [element("p", {}, printable(title))] : []),
            ...criticalStepper(focus),
            invocationDetails(focus, selected),
        ]);
        panel.scrollTop = 0;
    });
    connectKeys(panel, current);
}

/** @param {Side} side */
function sideHeading({ title, facts }) {
    const remarks = facts.map((fact) => element("span", { class: "quiet" }, printable(fact)));
    return element("h3", { class: "side" }, element("b", {}, printable(title)), ...remarks);
}

/**
 * @param {HTMLElement} root
 * @param {Focus[]} foci
 */
function addTimelines(root, foci) {
    const [{ state, build }] = foci;
    const compared = foci.map((focus) => focus.build.facts);
    const current = () => foci[state.now.side] ?? foci[0];
    const plots = foci.map((focus) => {
        const [plot, { side }] = [fromTemplate("plot"), focus.build.facts];
        pick(root, ".plots").append(...(side ? [sideHeading(side)] : []), plot);
        connectPointer(new Timeline(plot, focus, compared));
        connectKeys(plot, () => focus);
        return plot;
    });
    const sides = build.facts.side?.count ?? 1;
    if (sides > 1) {
        pick(root, "h2").textContent =
            sides > foci.length ? `Timelines of the first ${foci.length} of ${sides}` : "Timelines";
    }
    connectLegend(root, foci);
    connectControls(root, state, current);
    connectEvidence(pick(root, ".evidence"), foci[0]);
    connectSelection(pick(root, ".selected"), current, plots);
}
