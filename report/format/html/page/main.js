/* Unpacks the data and adds the sections. The summary is plain HTML, and needs none of this. */

/** The style sheet follows the system's theme until the reader says otherwise. */
function connectTheme() {
    const system = matchMedia("(prefers-color-scheme: dark)");
    const { dataset } = document.documentElement;
    const control = pick(document, "#theme");
    const isDark = () => (dataset.theme ? dataset.theme === "dark" : system.matches);
    const announce = () => {
        control.textContent = isDark() ? "Light" : "Dark";
        window.dispatchEvent(new Event("theme"));
    };
    system.addEventListener("change", announce);
    control.addEventListener("click", () => {
        dataset.theme = isDark() ? "light" : "dark";
        announce();
    });
    control.hidden = false;
    announce();
}

/** @param {string} name of a template, which is copied beneath the sections so far */
function addSection(name) {
    return pick(document, "#sections").appendChild(fromTemplate(name));
}

/**
 * @param {Focus} focus
 * @param {Advice} advice
 */
function addTables(focus, advice) {
    new StageTable(addSection("stages"), focus);
    new InvocationTable(addSection("invocations"), focus);
    const pair = addSection("sizing");
    showPeak(pick(pair, ".peak"), focus, advice.peak);
    showCurve(pick(pair, ".curve"), focus.build.facts, advice.curve);
    connectLinks(focus);
}

/**
 * Whoever is sent an address sees at once the part that it is about.
 * @param {State} state
 */
function scrollToView({ now }) {
    /** @type {[string, ViewKey[]][]} */
    const parts = [
        [".timeline", ["job", "finding", "to", "stage"]],
        [".headers", ["header"]],
        [".invocations", ["search", "phase", "sort"]],
        [".stages", ["stages"]],
    ];
    const part = parts.find(([, keys]) => keys.some((key) => now[key] !== FIRST_VIEW[key]));
    const sides = document.querySelectorAll(".plot").length;
    if (part === parts[0] && sides > 0) scrollToTimeline(Math.max(indexWithin(now.side, sides), 0));
    else if (part) document.querySelector(part[0])?.scrollIntoView();
}

async function addSections() {
    const builds = await Promise.all([...document.querySelectorAll("div.build")].map(loadBuild));
    const hasHeaders = document.querySelector('[data-name="headers"]') !== null;
    const headers = hasHeaders ? await unpackJson(document, "headers") : null;
    const state = new State();
    if (builds.length > 0) {
        const foci = focusOn(state, builds);
        addTimelines(addSection("timeline"), foci);
        if (builds[0].facts.advice) addTables(foci[0], builds[0].facts.advice);
    }
    if (headers !== null) {
        const section = addSection("headers");
        new HeaderPicture(section, state, headers);
        // On a page of its own, it follows the headline that it illustrates.
        if (builds.length === 0) pick(document, ".summary section").after(section);
        pick(section, ".total").hidden = builds.length === 0;
    }
    return state;
}

async function start() {
    connectTheme();
    const status = pick(document, "#status");
    status.textContent = "Unpacking…";
    try {
        const state = await addSections();
        status.remove();
        scrollToView(state);
    } catch (error) {
        status.textContent = `The rest of this page could not be shown: ${error}`;
        throw error;
    }
}

start();
