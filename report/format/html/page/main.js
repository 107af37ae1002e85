/* Brings the page to life. The summary above is plain HTML, and needs none of this. */

/** The page follows the system's theme until the reader says otherwise. */
function connectTheme() {
    const system = matchMedia("(prefers-color-scheme: dark)");
    const root = document.documentElement;
    /** @param {boolean} dark */
    const apply = (dark) => {
        root.dataset.theme = dark ? "dark" : "light";
        pick(document, "#theme").textContent = dark ? "Light" : "Dark";
        window.dispatchEvent(new Event("theme"));
    };
    system.addEventListener("change", () => apply(system.matches));
    pick(document, "#theme").addEventListener("click", () => apply(root.dataset.theme !== "dark"));
    apply(system.matches);
}

/** @param {string} name of a template, which is copied beneath the sections so far */
function addSection(name) {
    const { content } = /** @type {HTMLTemplateElement} */ (pick(document, `template#${name}`));
    const section = /** @type {HTMLElement} */ (pick(content, "*").cloneNode(true));
    return pick(document, "#sections").appendChild(section);
}

/**
 * @param {Build} build
 * @param {View} view
 * @param {Timeline} [first] on the page
 */
function addTimeline(build, view, first) {
    const timeline = new Timeline(
        addSection("timeline"),
        build,
        new Focus(build, first && first.focus),
        view
    );
    connectNavigation(timeline);
    if (build.facts.title !== null)
        pick(timeline.root, "h2").textContent = printable(build.facts.title);
    return timeline;
}

/** @param {Timeline} timeline */
function addTables({ root, plot, build, focus, view }) {
    /** @param {number} invocation */
    const reveal = (invocation) => {
        focus.select(invocation);
        view.frame(build.start[invocation], build.end[invocation], 1);
        root.scrollIntoView();
        plot.focus({ preventScroll: true });
    };
    new StageTable(addSection("stages"), focus);
    const pair = addSection("sizing");
    showPeak(pick(pair, ".peak"), build, focus, reveal);
    showCurve(pick(pair, ".curve"), build.facts);
    const invocations = addSection("invocations");
    new InvocationTable(invocations, build, focus, reveal);
    const kept = build.commandOffsets.reduce((count, offset) => count + (offset < 0 ? 0 : 1), 0);
    pick(invocations, ".cut").hidden = kept === build.count;
    pick(invocations, ".cut span").textContent = formatCount(kept);
}

async function start() {
    connectTheme();
    const status = pick(document, "#status");
    status.textContent = "Unpacking the timeline…";
    try {
        const holders = [...document.querySelectorAll("div.build")];
        const builds = await Promise.all(
            holders.map((holder) => loadBuild(/** @type {HTMLElement} */ (holder)))
        );
        // Builds that are compared share one view, so that they pan and zoom together.
        const view = new View(Math.max(...builds.map((build) => build.facts.wall_s)));
        const first = addTimeline(builds[0], view);
        for (const build of builds.slice(1)) addTimeline(build, view, first);
        if (builds.length === 1) addTables(first);
        status.remove();
    } catch (error) {
        status.textContent = `The timeline could not be shown: ${error}`;
        throw error;
    }
}

start();
