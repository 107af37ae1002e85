/* What filled memory at its peak. */
/* exported showPeak */

/**
 * @param {HTMLElement} root
 * @param {Build} build
 * @param {Focus} focus
 * @param {(invocation: number) => void} reveal shows an invocation on the timeline
 */
function showPeak(root, build, focus, reveal) {
    const { peak, memory_bytes: allowed } = build.facts;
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
            ...(peak.tmpfs_bytes > 0 ? [row(peak.tmpfs, peak.tmpfs_bytes, "other")] : []),
            ...peak.holders.map(({ invocation, bytes }) =>
                row(
                    button(
                        { title: build.name(invocation) },
                        () => reveal(invocation),
                        build.name(invocation)
                    ),
                    bytes,
                    focus.colourOf(invocation)
                )
            ),
            ...(rest > 0 ? [row(element("span", { class: "quiet" }, others), rest, "other")] : [])
        );
    focus.addEventListener("regroup", show);
    show();
}
