/* The evidence behind the finding that the reader followed. */
/* exported connectEvidence, evidenceMarks */

/** The rest are on the timeline, and in the table. */
const LISTED_CONTRIBUTORS = 8;
/** What a contributor's amount is, by its key. */
const AMOUNT_WORDS = new Map([
    ["cpu_s", "CPU time"],
    ["wall_s", "wall time"],
    ["weighted_s", "weighted time"],
    ["serial_s", "time with cores left idle"],
    ["waiting_s", "time asleep"],
    ["memory_bytes", "memory"],
    ["io_bytes", "bytes read and written"],
    ["runs", "number of runs"],
]);

/**
 * Beside the invocations that it lists, a finding may stand for all the runs of some programs, for
 * the configure steps, or for all that a driver ran.
 * @param {Build} build
 * @param {Finding} finding
 * @returns {Uint8Array | null} 1 for each of those; null if it is about no invocation
 */
function evidenceMarks(build, { id, invocations, evidence: { driver, contributors } }) {
    const tools = new Set(contributors.filter((each) => "runs" in each).map(({ name }) => name));
    const marks = new Uint8Array(build.count);
    const parents = driver === undefined ? [] : build.details.index.parents;
    for (let i = 0; i < build.count; i++) {
        const isProbe = id === "configure" && build.phase(i) === "configure";
        const isRun = tools.has(build.texts[build.columns.tool[i]]);
        marks[i] = isProbe || isRun || i === driver || marks[parents[i] ?? -1] ? 1 : 0;
    }
    for (const invocation of invocations) marks[invocation] = 1;
    return marks.includes(1) ? marks : null;
}

/**
 * @param {Focus} focus
 * @param {Finding} finding
 */
function contributorList(focus, { evidence: { contributors }, invocations }) {
    const key = [...AMOUNT_WORDS.keys()].find((each) => each in (contributors[0] ?? {}));
    const items = contributors.slice(0, LISTED_CONTRIBUTORS).map((contributor) => {
        const { invocation, name } = contributor;
        const label = name === null ? undefined : printable(name);
        const amount = key ? formatFigure(key, /** @type {Figure} */ (contributor[key])) : "";
        return element(
            "li",
            {},
            invocation === null ? (label ?? "") : jobLink(focus, invocation, label),
            element("span", { class: "quiet" }, ` ${amount}`)
        );
    });
    const more = Math.max(invocations.length, contributors.length) - items.length;
    if (more > 0) items.push(element("li", { class: "quiet" }, `and ${formatCount(more)} more`));
    if (items.length === 0) return [];
    const heading = key ? `By ${AMOUNT_WORDS.get(key)}:` : "";
    return [element("ul", {}, element("li", { class: "quiet" }, heading), ...items)];
}

/**
 * @param {HTMLElement} root
 * @param {Focus} focus
 */
function connectEvidence(root, focus) {
    focus.state.watch(["finding"], () => {
        const { finding } = focus;
        root.hidden = finding === undefined;
        if (finding === undefined) return;
        const { driver } = finding.evidence;
        const marks = evidenceMarks(focus.build, finding);
        const guide = marks?.includes(0)
            ? "The timeline and the invocations are narrowed to the jobs behind it."
            : "It is about the whole build. The Bound track shows when it mattered.";
        root.replaceChildren(
            element("p", {}, ...prose(printable(finding.text))),
            ...contributorList(focus, finding),
            element(
                "p",
                { class: "hint" },
                ...(driver === undefined ? [] : ["The driver: ", jobLink(focus, driver), ". "]),
                guide
            )
        );
    });
}
