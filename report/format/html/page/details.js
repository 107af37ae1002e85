/* One invocation in words: briefly for a tooltip, and in full with its command. */
/* exported invocationSummary, invocationDetails */

/**
 * @param {Build} build
 * @param {number} invocation
 */
function exitText(build, invocation) {
    const status = build.figure(invocation, "wait_status");
    if (status === null) return "-";
    return status & 127 ? `signal ${status & 127}` : String(status >> 8);
}

/**
 * @param {Build} build
 * @param {Focus} focus
 * @param {number} invocation
 */
function invocationHeading(build, focus, invocation) {
    const stage = focus.stageName(build.columns.stage[invocation]);
    const remark = build.critical[invocation] ? ", on the critical path" : "";
    return [
        element("b", {}, build.name(invocation)),
        element("span", { class: "quiet" }, swatch(focus.colourOf(invocation)), stage, remark),
    ];
}

/**
 * @param {Build} build
 * @param {Focus} focus
 * @param {number} invocation
 */
function invocationSummary(build, focus, invocation) {
    const [wall, cpu, peak] = ["wall_s", "cpu_s", "peak_rss_bytes"].map((key) =>
        formatFigure(key, build.figure(invocation, key))
    );
    return [
        ...invocationHeading(build, focus, invocation),
        element("span", {}, `${wall}, ${cpu} of CPU, ${peak}`),
    ];
}

/**
 * @param {Build} build
 * @param {Focus} focus
 * @param {number} invocation
 */
function invocationDetails(build, focus, invocation) {
    /** @type {(term: string, value: string) => HTMLElement} */
    const entry = (term, value) =>
        element("div", {}, element("dt", {}, term), element("dd", {}, value));
    const figures = build.facts.columns
        .filter(({ heading }) => heading !== null)
        .map(({ key, heading }) =>
            entry(heading || "", formatFigure(key, build.figure(invocation, key)))
        );
    const command = build.command(invocation);
    const cut = build.columns.truncated[invocation] > 0 ? " …" : "";
    return element(
        "div",
        { class: "details" },
        element("p", {}, ...invocationHeading(build, focus, invocation)),
        element(
            "dl",
            {},
            entry("start", formatTick(build.start[invocation], 0.001)),
            ...figures,
            entry("exit", exitText(build, invocation))
        ),
        command
            ? element(
                  "pre",
                  { tabindex: 0 },
                  element(
                      "span",
                      { class: "quiet" },
                      command.directory && `${formatCommand(["cd", command.directory])}\n`
                  ),
                  formatCommand(command.words) + cut
              )
            : element("p", { class: "quiet" }, "This page does not hold its command.")
    );
}
