/* What filled memory at its peak. */
/* exported showPeak */

/**
 * @param {HTMLElement} root
 * @param {Focus} focus
 * @param {Advice["peak"]} peak
 */
function showPeak(root, focus, peak) {
    const allowed = focus.build.facts.memory_bytes;
    const total = peak.bytes;
    if (total === null) {
        pick(root, "p").textContent = "This recording has no figures for memory.";
        return;
    }
    const limit = allowed === null ? "" : `, of the ${formatBytes(allowed)} allowed`;
    pick(root, "p").textContent = `${formatBytes(total)} at ${formatSeconds(peak.time_s)}${limit}.`;
    const rest = peak.holders.reduce((left, { bytes }) => left - bytes, total - peak.tmpfs_bytes);
    const others =
        peak.unlisted > 0
            ? `the rest, with ${formatCount(peak.unlisted)} more running`
            : "the rest";
    const largest = Math.max(rest, peak.tmpfs_bytes, ...peak.holders.map(({ bytes }) => bytes));
    /** @type {(name: Node | string, bytes: number, colour: string) => HTMLElement} */
    const row = (name, bytes, colour) =>
        element(
            "tr",
            {},
            element("td", { class: "name" }, name),
            element("td", { class: "share" }, meter(bytes / largest, colour)),
            element("td", { class: "figure" }, formatBytes(bytes))
        );
    const show = () =>
        pick(root, "tbody").replaceChildren(
            ...(peak.tmpfs_bytes > 0
                ? [row(printable(peak.tmpfs), peak.tmpfs_bytes, "other")]
                : []),
            ...peak.holders.map(({ invocation, bytes }) =>
                row(jobLink(focus, invocation), bytes, focus.colourOf(invocation))
            ),
            ...(rest > 0 ? [row(element("span", { class: "quiet" }, others), rest, "other")] : [])
        );
    focus.state.watch(COLOUR_KEYS, show);
}
