/* The sortable, searchable table of invocations. */
/* exported InvocationTable */

const FIRST_ROWS = 15;
const MORE_ROWS = 100;
/** Typing is faster than searching a large build. */
const SEARCH_DELAY_MS = 120;

class InvocationTable {
    /**
     * @param {HTMLElement} root
     * @param {Build} build
     * @param {Focus} focus
     * @param {(invocation: number) => void} reveal shows an invocation on the timeline
     */
    constructor(root, build, focus, reveal) {
        this.root = root;
        this.build = build;
        this.focus = focus;
        this.reveal = reveal;
        this.headings = [...root.querySelectorAll("th")];
        this.key = "weighted_s";
        this.descending = true;
        this.shown = FIRST_ROWS;
        /** @type {number[]} */
        this.invocations = [];

        for (const heading of this.headings) {
            const sort = () => this.sortBy(heading.dataset.key || "");
            heading.replaceChildren(button({}, sort, heading.textContent || ""));
        }
        const input = /** @type {HTMLInputElement} */ (pick(root, "input"));
        let timer = 0;
        input.addEventListener("input", () => {
            clearTimeout(timer);
            timer = setTimeout(
                () => focus.setFound(search(build, focus, input.value)),
                SEARCH_DELAY_MS
            );
        });
        pick(root, ".more").addEventListener("click", () => {
            this.shown += MORE_ROWS;
            this.showRows();
        });
        focus.addEventListener("filter", () => this.refresh());
        focus.addEventListener("regroup", () => this.showRows());
        this.refresh();
    }

    /** @param {string} key */
    sortBy(key) {
        this.descending =
            key === this.key ? !this.descending : !["name", "stage", "start_s"].includes(key);
        this.key = key;
        this.refresh();
    }

    /** @returns {ArrayLike<number | string>} what each invocation is sorted by */
    sortKeys() {
        const { build, focus } = this;
        if (this.key === "name")
            return Array.from(build.start, (_, invocation) => build.name(invocation));
        if (this.key !== "stage") return build.columns[this.key];
        const names = focus.stages.map((_, stage) => focus.stageName(stage));
        return Array.from(build.columns.stage, (stage) => names[stage]);
    }

    refresh() {
        const keys = this.sortKeys();
        const sign = this.descending ? -1 : 1;
        this.invocations = [];
        for (let invocation = 0; invocation < this.build.count; invocation++) {
            if (this.focus.includes(invocation)) this.invocations.push(invocation);
        }
        this.invocations.sort((a, b) => (keys[a] < keys[b] ? -sign : keys[a] > keys[b] ? sign : 0));
        for (const heading of this.headings) {
            const order = this.descending ? "descending" : "ascending";
            heading.setAttribute("aria-sort", heading.dataset.key === this.key ? order : "none");
        }
        this.shown = FIRST_ROWS;
        this.showRows();
    }

    showRows() {
        const { root, invocations, build } = this;
        pick(root, "tbody").replaceChildren(
            ...invocations.slice(0, this.shown).map((invocation) => this.row(invocation))
        );
        pick(root, ".more").hidden = this.shown >= invocations.length;
        pick(root, ".scope").replaceChildren(...scopeChip(this.focus));
        const all = formatCount(build.count);
        pick(root, "output").textContent =
            invocations.length < build.count ? `${formatCount(invocations.length)} of ${all}` : all;
    }

    /** @param {number} invocation */
    row(invocation) {
        const { build, focus } = this;
        const stage = focus.stageName(build.columns.stage[invocation]);
        const opener = button(
            { "class": "opener", "aria-expanded": "false", "title": build.name(invocation) },
            () => this.toggle(opener, row, invocation),
            element("b", {}, build.tool(invocation)),
            ` ${build.subject(invocation)}`
        );
        /** @type {HTMLElement} */
        const row = element(
            "tr",
            {},
            element("td", { class: "name" }, opener),
            element(
                "td",
                { class: "name quiet", title: stage },
                swatch(focus.colourOf(invocation)),
                stage
            )
        );
        for (const { dataset } of this.headings.slice(2)) {
            const key = dataset.key || "";
            row.append(
                element("td", { class: "figure" }, formatFigure(key, build.figure(invocation, key)))
            );
        }
        return row;
    }

    /**
     * @param {HTMLElement} opener
     * @param {HTMLElement} row
     * @param {number} invocation
     */
    toggle(opener, row, invocation) {
        const open = opener.getAttribute("aria-expanded") === "false";
        opener.setAttribute("aria-expanded", String(open));
        if (open) {
            const details = invocationDetails(this.build, this.focus, invocation);
            details.append(
                button({ class: "control" }, () => this.reveal(invocation), "Show on the timeline")
            );
            row.after(element("tr", {}, element("td", { colspan: this.headings.length }, details)));
        } else if (row.nextElementSibling) {
            row.nextElementSibling.remove();
        }
    }
}
