/* One invocation in words: briefly for a tooltip, and in full with its command. */
/* exported invocationSummary, invocationDetails, failureBadge */

/** @param {Figure} status as wait() gives it */
function exitText(status) {
    if (status === null) return "-";
    return status & 127 ? `signal ${status & 127}` : String(status >> 8);
}

/**
 * @param {Build} build
 * @param {number} invocation
 */
function failureBadge(build, invocation) {
    return build.failed.has(invocation) ? [element("span", { class: "badge" }, "failed"), " "] : [];
}

/**
 * @param {Focus} focus
 * @param {number} invocation
 */
function invocationPlace(focus, invocation) {
    const { build } = focus;
    const daemon = build.facts.daemons.find(({ invocations }) => invocations?.includes(invocation));
    const remarks = [
        build.stages.name(build.columns.stage[invocation]),
        ...(daemon ? [`in the daemon ${printable(daemon.name)}`] : []),
        ...(build.critical[invocation] ? ["on the critical path"] : []),
    ];
    return element("p", { class: "quiet" }, swatch(focus.colourOf(invocation)), remarks.join(", "));
}

/**
 * @param {Focus} focus
 * @param {number} invocation
 */
function invocationSummary(focus, invocation) {
    const { build } = focus;
    const [wall, cpu, peak] = ["wall_s", "cpu_s", "peak_rss_bytes"].map((key) =>
        formatFigure(key, build.figure(invocation, key))
    );
    return [
        element("b", {}, ...failureBadge(build, invocation), build.name(invocation)),
        invocationPlace(focus, invocation),
        element("span", {}, `${wall}, ${cpu} of CPU, ${peak}`),
    ];
}

/**
 * The main figures, and the others behind a fold.
 * @param {Build} build
 * @param {number} invocation
 * @param {Details | null} details
 */
function figureLists(build, invocation, details) {
    const { columns, details: fields, cache_results: results } = build.facts;
    /** @type {(term: string, value: string) => HTMLElement} */
    const entry = (term, value) =>
        element("div", {}, element("dt", {}, term), element("dd", {}, value));
    /** @type {(all: Field[], figure: (key: string) => Figure) => HTMLElement[]} */
    const entries = (all, figure) =>
        all.flatMap(({ key, heading }) =>
            heading === null ? [] : [entry(heading, formatFigure(key, figure(key)))]
        );
    const cache = results[details?.figures.cache ?? 0];
    const main = element(
        "dl",
        { class: "figures" },
        entry("start", formatTick(build.start[invocation], 0.001)),
        ...entries(columns, (key) => build.figure(invocation, key)),
        entry("exit", exitText(details?.figures.wait_status ?? null)),
        ...(cache ? [entry("cache", cache)] : [])
    );
    const minor = element(
        "details",
        {},
        element("summary", { class: "quiet" }, "More figures"),
        element(
            "dl",
            { class: "figures" },
            ...entries(fields, (key) => details?.figures[key] ?? null)
        ),
        element("p", { class: "hint" }, ...termList(build.facts, ["weighted"]))
    );
    return element("div", {}, main, minor);
}

/**
 * @param {Focus} focus
 * @param {number} invocation
 */
function invocationDetails(focus, invocation) {
    const { build } = focus;
    const details = build.details.of(invocation);
    const lack = "To stay small, this page leaves out what it needed and waited for.";
    return element(
        "div",
        { class: "details" },
        element(
            "div",
            {},
            invocationPlace(focus, invocation),
            figureLists(build, invocation, details)
        ),
        ...(details
            ? explanationsOf(focus, invocation, details)
            : [element("p", { class: "hint" }, lack)]),
        element("div", { class: "command" }, ...commandBlock(build, invocation, details))
    );
}
