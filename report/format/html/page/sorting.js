/* Makes a table's headings sort it. */
/* exported connectSorting, firstInOrder */

/** These start with the lowest, and the figures with the highest. */
const ASCENDING_KEYS = ["name", "stage", "start_s", "bound"];

/**
 * @param {HTMLElement} table whose headings have their keys in `data-key`
 * @param {State} state
 * @param {"sort" | "stages"} field of the state that holds its order
 * @returns {() => {key: string, sign: number}} gives the order
 */
function connectSorting(table, state, field) {
    const headings = [...table.querySelectorAll("th")].filter(({ dataset }) => dataset.key);
    const order = () => {
        const isKnown = headings.some(
            (th) => th.dataset.key === state.now[field].replace(/^-/, "")
        );
        const text = isKnown ? state.now[field] : FIRST_VIEW[field];
        return { key: text.replace(/^-/, ""), sign: text.startsWith("-") ? -1 : 1 };
    };
    for (const heading of headings) {
        const key = heading.dataset.key ?? "";
        const sort = () => {
            const descends = key === order().key ? order().sign > 0 : !ASCENDING_KEYS.includes(key);
            state.set({ [field]: descends ? `-${key}` : key });
        };
        heading.replaceChildren(button({}, sort, heading.textContent));
        state.watch([field], () => {
            const direction = order().sign < 0 ? "descending" : "ascending";
            heading.setAttribute("aria-sort", key === order().key ? direction : "none");
        });
    }
    return order;
}

/**
 * The first few in an order, without sorting a million. Ties keep their order.
 * @param {number[]} items
 * @param {(item: number) => number | string} keyOf
 * @param {number} sign
 * @param {number} count
 */
function firstInOrder(items, keyOf, sign, count) {
    /** @type {(a: number | string, b: number | string) => number} */
    const compare = (a, b) => (a < b ? -sign : a > b ? sign : 0);
    /** @type {{item: number, key: number | string}[]} */
    let best = [];
    /** @type {number | string | undefined} */
    let cutoff;
    const prune = () => {
        best = best.sort((a, b) => compare(a.key, b.key)).slice(0, count);
        cutoff = best[count - 1]?.key;
    };
    for (const item of items) {
        const key = keyOf(item);
        if (cutoff !== undefined && compare(key, cutoff) >= 0) continue;
        if (best.push({ item, key }) >= 2 * count) prune();
    }
    prune();
    return best.map(({ item }) => item);
}
