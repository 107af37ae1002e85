/* All that says which view of the page is shown. Every part of the page follows it, and so does
 * the address: a view can be reloaded, sent and gone back to. */
/* exported State, indexWithin, NO_SELECTION */

/** The address has only the fields that differ from these. */
const FIRST_VIEW = Object.freeze({
    /** What the page is narrowed to: a stage's name, a phase or "drivers", words, a finding. */
    stage: "",
    phase: "",
    search: "",
    finding: -1,
    /** The selected invocation, and which of the compared builds it is in. */
    job: -1,
    side: 0,
    /** The timeline, whose `to` is 0 for all of it. `tall` lists tracks by their labels. */
    from: 0,
    to: 0,
    colour: "stage",
    tracks: "",
    tall: "",
    /** The columns that the tables are sorted by, after a "-" for the largest first. */
    sort: "-weighted_s",
    stages: "-weighted_s",
    /** The node that the picture of headers starts from. */
    header: 0,
});

const NO_SELECTION = Object.freeze({ job: FIRST_VIEW.job, side: FIRST_VIEW.side });

/** Browsers refuse to rewrite the address as often as a drag would. */
const ADDRESS_DELAY_MS = 300;

/**
 * Anybody can write an address, so an index in it may be any number.
 * @param {number} index
 * @param {number} count
 * @returns {number} -1 where it is none
 */
function indexWithin(index, count) {
    return Number.isInteger(index) && index >= 0 && index < count ? index : -1;
}

class State {
    constructor() {
        /** @type {Readonly<ViewFields>} */
        this.now = State.parse(location.hash);
        /** @type {{keys: ViewKey[], action: () => void}[]} */
        this.watchers = [];
        this.gesture = "";
        this.timer = 0;
        window.addEventListener("hashchange", () => this.followAddress());
        window.addEventListener("popstate", () => this.followAddress());
        window.addEventListener("beforeunload", () => this.flushAddress());
    }

    /**
     * @param {string} hash
     * @returns {ViewFields}
     */
    static parse(hash) {
        const given = new URLSearchParams(hash.slice(1));
        const fields = Object.entries(FIRST_VIEW).map(([key, usual]) => {
            const text = given.get(key);
            const value = typeof usual === "number" ? parseFloat(text ?? "") : text;
            return [key, typeof value === "string" || Number.isFinite(value) ? value : usual];
        });
        return Object.fromEntries(fields);
    }

    address() {
        const changed = Object.entries(this.now)
            .filter(([key, value]) => value !== FIRST_VIEW[/** @type {ViewKey} */ (key)])
            .map(([key, value]) => [key, String(value)]);
        return `${location.href.split("#")[0]}#${new URLSearchParams(changed)}`;
    }

    /**
     * Runs `action` now, and whenever one of those fields has changed. Actions run in the order in
     * which they were added.
     * @param {ViewKey[]} keys
     * @param {() => void} action
     */
    watch(keys, action) {
        this.watchers.push({ keys, action });
        action();
    }

    /**
     * @param {Partial<ViewFields>} changes
     * @param {string} gesture a run of changes with one name, as in a drag, is one step for Back
     */
    set(changes, gesture = "") {
        const next = { ...this.now, ...changes };
        if (JSON.stringify(next) === JSON.stringify(this.now)) return;
        const continues = gesture !== "" && gesture === this.gesture;
        if (!continues) this.flushAddress();
        this.gesture = gesture;
        this.show(next);
        if (continues) this.timer ||= setTimeout(() => this.flushAddress(), ADDRESS_DELAY_MS);
        else this.write("pushState");
    }

    /** @param {ViewFields} next */
    show(next) {
        const before = this.now;
        this.now = next;
        for (const { keys, action } of this.watchers) {
            if (keys.some((key) => before[key] !== next[key])) action();
        }
    }

    /** Brings the address up to date. */
    flushAddress() {
        if (this.timer !== 0) this.write("replaceState");
        clearTimeout(this.timer);
        this.timer = 0;
    }

    /** @param {"pushState" | "replaceState"} method */
    write(method) {
        try {
            history[method](null, "", this.address());
        } catch (error) {
            // A sandboxed frame may have no history. The view works without.
            if (!(error instanceof DOMException)) throw error;
        }
    }

    followAddress() {
        clearTimeout(this.timer);
        [this.timer, this.gesture] = [0, ""];
        this.show(State.parse(location.hash));
    }
}
