/* The stage tree, as a table whose rows open and sort. */
/* exported StageTable */

/** A stage may have tens of thousands of parts. */
const FIRST_PARTS = 10;
const MORE_PARTS = 100;
/** The heaviest stages start open until the table has about this many rows. */
const OPENING_ROWS = 14;

class StageTable {
    /**
     * @param {HTMLElement} root
     * @param {Focus} focus
     */
    constructor(root, focus) {
        const { stages, facts } = focus.build;
        this.body = pick(root, "tbody");
        this.keys = [...root.querySelectorAll(".figure")].map(
            (th) => th.getAttribute("data-key") ?? ""
        );
        this.focus = focus;
        this.stages = stages;
        this.order = connectSorting(root, focus.state, "stages");
        /** @type {Map<number, number>} how many parts each open stage shows */
        this.open = new Map();
        let rows = 0;
        for (const waiting = [0]; waiting.length > 0 && rows < OPENING_ROWS;) {
            const stage = waiting.sort((a, b) => stages.weight(a) - stages.weight(b)).pop() ?? 0;
            const parts = this.partsOf(stage).slice(0, FIRST_PARTS);
            this.open.set(stage, FIRST_PARTS);
            rows += parts.length;
            waiting.push(...parts);
        }
        focus.state.watch(["stage"], () => this.openAbove(focus.scope));
        focus.state.watch([...COLOUR_KEYS, "stages"], () => this.show());
        const bounds = new Set(stages.items.map((each) => each.weighted_s > 0 && each.bound));
        const terms = ["weighted", "bound", ...facts.bounds.filter((bound) => bounds.has(bound))];
        pick(root, ".glossary").append(...termList(facts, terms));
    }

    /** @param {number} stage */
    openAbove(stage) {
        while (stage > 0) {
            stage = this.stages.items[stage].parent;
            this.open.set(stage, this.open.get(stage) || FIRST_PARTS);
        }
    }

    /**
     * A stage with a single part shares its row with it.
     * @param {number} stage
     */
    lastInRow(stage) {
        const { parts } = this.stages;
        while (stage > 0 && parts[stage].length === 1) stage = parts[stage][0];
        return stage;
    }

    /** @param {number} stage */
    partsOf(stage) {
        return this.stages.parts[this.lastInRow(stage)];
    }

    show() {
        refill(this.body, this.rowsOfParts(0, 0));
    }

    /**
     * @param {number} stage
     * @param {number} depth
     * @returns {HTMLElement[]}
     */
    rowsOfParts(stage, depth) {
        const [parts, count] = [this.partsOf(stage), this.open.get(stage) ?? 0];
        if (count === 0) return [];
        const { key, sign } = this.order();
        const keyOf = (/** @type {number} */ part) =>
            /** @type {number | string | null} */ (this.stages.items[part][key]) ?? -1;
        const rows = firstInOrder(parts, keyOf, sign, count).flatMap((part) => [
            this.row(part, depth),
            ...this.rowsOfParts(part, depth + 1),
        ]);
        if (count >= parts.length) return rows;
        const showMore = () => this.setOpen(stage, count + MORE_PARTS);
        const more = moreButton(parts.length - count, showMore, { "data-id": `more-${stage}` });
        const cell = this.nameCell(depth, element("span", { class: "expander" }), more);
        return [...rows, element("tr", {}, cell, element("td", { colspan: this.keys.length + 2 }))];
    }

    /**
     * @param {number} stage
     * @param {number} parts
     */
    setOpen(stage, parts) {
        this.open.set(stage, parts);
        this.show();
    }

    /**
     * @param {number} depth
     * @param {Node[]} children
     */
    nameCell(depth, ...children) {
        const cell = element("td", { class: "name" }, element("div", {}, ...children));
        cell.style.paddingLeft = `${depth}em`;
        return cell;
    }

    /**
     * @param {number} stage
     * @param {string} name
     */
    expander(stage, name) {
        if (this.partsOf(stage).length === 0) return element("span", { class: "expander" });
        const isOpen = Boolean(this.open.get(stage));
        const attributes = {
            "data-id": `expander-${stage}`,
            "class": "expander opener",
            "aria-expanded": String(isOpen),
            "aria-label": `Parts of ${name}`,
        };
        return button(attributes, () => this.setOpen(stage, isOpen ? 0 : FIRST_PARTS));
    }

    /**
     * @param {number} stage
     * @param {number} depth
     */
    row(stage, depth) {
        const { focus, stages } = this;
        const [facts, last] = [stages.items[stage], this.lastInRow(stage)];
        const name = stages.name(last, facts.parent) || "(unattributed)";
        const isChosen = focus.scope > 0 && this.lastInRow(focus.scope) === last;
        const chooser = button(
            { "data-id": stage, "aria-pressed": String(isChosen), "title": name },
            () => focus.state.set({ stage: isChosen ? "" : stages.name(stage) }),
            name
        );
        chooser.classList.toggle("phase", facts.is_phase);
        const share = facts.weighted_s / stages.weight(0) || 0;
        const colour = focus.colourOfStage(last);
        const figure = (/** @type {string} */ key) =>
            formatFigure(key, /** @type {Figure} */ (facts[key]));
        return element(
            "tr",
            {},
            this.nameCell(depth, this.expander(stage, name), chooser),
            element("td", { class: "share" }, meter(share, colour), formatShare(share)),
            ...this.keys.map((key) => element("td", { class: "figure" }, figure(key))),
            element("td", {}, ...(share > 0 ? [swatch(facts.bound), facts.bound] : []))
        );
    }
}
