/* The stage tree, as a table whose rows open. */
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
        this.body = pick(root, "tbody");
        this.keys = [...root.querySelectorAll("[data-key]")].map(
            (th) => th.getAttribute("data-key") || ""
        );
        this.focus = focus;
        /** @type {Map<number, number>} how many parts each open stage shows */
        this.open = new Map();
        let rows = 0;
        for (const waiting = [0]; waiting.length > 0 && rows < OPENING_ROWS;) {
            const stage = waiting.sort((a, b) => focus.weight(a) - focus.weight(b)).pop() || 0;
            const parts = this.partsOf(stage).slice(0, FIRST_PARTS);
            this.open.set(stage, FIRST_PARTS);
            rows += parts.length;
            waiting.push(...parts);
        }
        focus.addEventListener("regroup", () => this.show());
        this.show();
    }

    /**
     * A stage with a single part shares its row with it.
     * @param {number} stage
     */
    lastInRow(stage) {
        while (stage > 0 && this.focus.parts[stage].length === 1)
            stage = this.focus.parts[stage][0];
        return stage;
    }

    /** @param {number} stage */
    partsOf(stage) {
        return this.focus.parts[this.lastInRow(stage)];
    }

    show() {
        const active = this.body.contains(document.activeElement) && document.activeElement;
        this.body.replaceChildren();
        this.addParts(0, 0);
        const again = active && document.getElementById(active.id);
        if (again) again.focus();
    }

    /**
     * @param {number} stage
     * @param {number} depth
     */
    addParts(stage, depth) {
        const parts = this.partsOf(stage);
        const shown = this.open.get(stage) || 0;
        for (const part of parts.slice(0, shown)) {
            this.body.append(this.row(part, depth));
            this.addParts(part, depth + 1);
        }
        if (shown > 0 && shown < parts.length) {
            const more = button(
                { id: `more-${stage}`, class: "quiet" },
                () => this.setOpen(stage, shown + MORE_PARTS),
                `${formatCount(parts.length - shown)} more…`
            );
            this.body.append(
                element(
                    "tr",
                    {},
                    this.nameCell(depth, element("span", { class: "twist" }), more),
                    element("td", { colspan: this.keys.length + 2 })
                )
            );
        }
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
        const cell = element("td", { class: "name" }, ...children);
        cell.style.paddingLeft = `${depth * 1.25}em`;
        return cell;
    }

    /**
     * @param {number} stage
     * @param {number} depth
     */
    row(stage, depth) {
        const { focus } = this;
        const facts = focus.stages[stage];
        const name = focus.stageName(this.lastInRow(stage), facts.parent);
        const open = Boolean(this.open.get(stage));
        const twist =
            this.partsOf(stage).length === 0
                ? element("span", { class: "twist" })
                : button(
                      {
                          "id": `twist-${stage}`,
                          "class": "twist opener",
                          "aria-expanded": String(open),
                          "aria-label": `Parts of ${name}`,
                      },
                      () => this.setOpen(stage, open ? 0 : FIRST_PARTS)
                  );
        const chooser = button(
            {
                "id": `stage-${stage}`,
                "aria-pressed": String(focus.scope === stage),
                "title": name,
            },
            () => focus.setScope(focus.scope === stage ? 0 : stage),
            name
        );
        chooser.classList.toggle("phase", facts.is_phase);
        const share = facts.weighted_s / focus.weight(0) || 0;
        const group = focus.groups[focus.groupOfStage[this.lastInRow(stage)]];
        return element(
            "tr",
            {},
            this.nameCell(depth, twist, chooser),
            element(
                "td",
                { class: "share" },
                meter(share, group ? group.colour : "other"),
                formatShare(share)
            ),
            ...this.keys.map((key) =>
                element(
                    "td",
                    { class: "figure" },
                    formatFigure(key, /** @type {Figure} */ (facts[key]))
                )
            ),
            element("td", {}, swatch(facts.bound), facts.bound)
        );
    }
}
