/* One job in words: briefly for a tooltip, and in full with its command. */
/* exported jobSummary, jobDetails */

/**
 * @param {Build} build
 * @param {number} job
 */
function exitText(build, job) {
    const status = build.figure(job, "wait_status");
    if (status === null) return "-";
    return status & 127 ? `signal ${status & 127}` : String(status >> 8);
}

/**
 * @param {Build} build
 * @param {Focus} focus
 * @param {number} job
 */
function jobHeading(build, focus, job) {
    const stage = focus.stageName(build.columns.stage[job]);
    const remark = build.critical[job] ? ", on the critical path" : "";
    return [
        element("b", {}, build.name(job)),
        element("span", { class: "quiet" }, swatch(focus.colourOf(job)), stage, remark),
    ];
}

/**
 * @param {Build} build
 * @param {Focus} focus
 * @param {number} job
 */
function jobSummary(build, focus, job) {
    const [wall, cpu, peak] = ["wall_s", "cpu_s", "peak_rss_bytes"].map((key) =>
        formatFigure(key, build.figure(job, key))
    );
    return [
        ...jobHeading(build, focus, job),
        element("span", {}, `${wall}, ${cpu} of CPU, ${peak}`),
    ];
}

/**
 * @param {Build} build
 * @param {Focus} focus
 * @param {number} job
 */
function jobDetails(build, focus, job) {
    /** @type {(term: string, value: string) => HTMLElement} */
    const entry = (term, value) =>
        element("div", {}, element("dt", {}, term), element("dd", {}, value));
    const figures = build.facts.columns
        .filter(({ heading }) => heading !== null)
        .map(({ key, heading }) => entry(heading || "", formatFigure(key, build.figure(job, key))));
    const command = build.command(job);
    const cut = build.columns.truncated[job] > 0 ? " …" : "";
    return element(
        "div",
        { class: "details" },
        element("p", {}, ...jobHeading(build, focus, job)),
        element(
            "dl",
            {},
            entry("start", formatTick(build.start[job], 0.001)),
            ...figures,
            entry("exit", exitText(build, job))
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
