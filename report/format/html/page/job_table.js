/* The sortable, searchable table of invocations. */
/* exported JobTable */

const FIRST_ROWS = 15;
const MORE_ROWS = 100;
/** Typing is faster than searching a large build. */
const SEARCH_DELAY_MS = 120;

class JobTable {
    /**
     * @param {HTMLElement} root
     * @param {Build} build
     * @param {Focus} focus
     * @param {(job: number) => void} reveal shows a job on the timeline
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
        this.jobs = [];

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

    /** @returns {ArrayLike<number | string>} what each job is sorted by */
    sortKeys() {
        const { build, focus } = this;
        if (this.key === "name") return Array.from(build.start, (_, job) => build.name(job));
        if (this.key !== "stage") return build.columns[this.key];
        const names = focus.stages.map((_, stage) => focus.stageName(stage));
        return Array.from(build.columns.stage, (stage) => names[stage]);
    }

    refresh() {
        const keys = this.sortKeys();
        const sign = this.descending ? -1 : 1;
        this.jobs = [];
        for (let job = 0; job < this.build.count; job++) {
            if (this.focus.includes(job)) this.jobs.push(job);
        }
        this.jobs.sort((a, b) => (keys[a] < keys[b] ? -sign : keys[a] > keys[b] ? sign : 0));
        for (const heading of this.headings) {
            const order = this.descending ? "descending" : "ascending";
            heading.setAttribute("aria-sort", heading.dataset.key === this.key ? order : "none");
        }
        this.shown = FIRST_ROWS;
        this.showRows();
    }

    showRows() {
        const { root, jobs, build } = this;
        pick(root, "tbody").replaceChildren(
            ...jobs.slice(0, this.shown).map((job) => this.row(job))
        );
        pick(root, ".more").hidden = this.shown >= jobs.length;
        pick(root, ".scope").replaceChildren(...scopeChip(this.focus));
        const all = formatCount(build.count);
        pick(root, "output").textContent =
            jobs.length < build.count ? `${formatCount(jobs.length)} of ${all}` : all;
    }

    /** @param {number} job */
    row(job) {
        const { build, focus } = this;
        const stage = focus.stageName(build.columns.stage[job]);
        const opener = button(
            { "class": "opener", "aria-expanded": "false", "title": build.name(job) },
            () => this.toggle(opener, row, job),
            element("b", {}, build.tool(job)),
            ` ${build.subject(job)}`
        );
        /** @type {HTMLElement} */
        const row = element(
            "tr",
            {},
            element("td", { class: "name" }, opener),
            element("td", { class: "name quiet", title: stage }, swatch(focus.colourOf(job)), stage)
        );
        for (const { dataset } of this.headings.slice(2)) {
            const key = dataset.key || "";
            row.append(
                element("td", { class: "figure" }, formatFigure(key, build.figure(job, key)))
            );
        }
        return row;
    }

    /**
     * @param {HTMLElement} opener
     * @param {HTMLElement} row
     * @param {number} job
     */
    toggle(opener, row, job) {
        const open = opener.getAttribute("aria-expanded") === "false";
        opener.setAttribute("aria-expanded", String(open));
        if (open) {
            const details = jobDetails(this.build, this.focus, job);
            details.append(
                button({ class: "control" }, () => this.reveal(job), "Show on the timeline")
            );
            row.after(element("tr", {}, element("td", { colspan: this.headings.length }, details)));
        } else if (row.nextElementSibling) {
            row.nextElementSibling.remove();
        }
    }
}
