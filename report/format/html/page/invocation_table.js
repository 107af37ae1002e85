/* The sortable, searchable table of invocations. */
/* exported InvocationTable */

const FIRST_ROWS = 15;
const MORE_ROWS = 100;
/** Typing is faster than searching a large build. */
const SEARCH_DELAY_MS = 120;

class InvocationTable {
    /**
     * @param {HTMLElement} root
     * @param {Focus} focus
     */
    constructor(root, focus) {
        const { state, build } = focus;
        this.root = root;
        this.focus = focus;
        this.keys = [...root.querySelectorAll("th")].map(({ dataset }) => dataset.key ?? "");
        this.order = connectSorting(root, state, "sort");
        /** @type {number[]} all that pass the filters, and then those that have a row */
        this.included = [];
        /** @type {number[]} */
        this.shown = [];

        this.connectSearch();
        this.connectPhases();
        pick(root, ".more").addEventListener("click", () => {
            this.rank(this.shown.length + MORE_ROWS);
            this.showRows();
        });
        state.watch([...FILTER_KEYS, "sort"], () => this.refresh());
        state.watch([...FILTER_KEYS, "sort", "colour", "job"], () => this.showRows());
        pick(root, ".glossary").append(...termList(build.facts, ["weighted"]));
        pick(root, ".cut").hidden = build.commandCount === build.count;
        pick(root, ".cut span").textContent = formatCount(build.commandCount);
    }

    connectSearch() {
        const { state } = this.focus;
        const input = /** @type {HTMLInputElement} */ (pick(this.root, "input"));
        let timer = 0;
        input.addEventListener("input", () => {
            clearTimeout(timer);
            timer = setTimeout(() => state.set({ search: input.value }, "type"), SEARCH_DELAY_MS);
        });
        state.watch(["search"], () => {
            clearTimeout(timer);
            if (input.value !== state.now.search) input.value = state.now.search;
        });
    }

    connectPhases() {
        const { state, build } = this.focus;
        const choice = /** @type {HTMLSelectElement} */ (pick(this.root, "select"));
        const present = new Set(build.stages.items.map((each) => each.is_phase && each.name));
        const phases = [...build.facts.phases.filter((phase) => present.has(phase)), DRIVERS];
        choice.append(...phases.map((phase) => element("option", {}, phase)));
        choice.addEventListener("change", () => state.set({ phase: choice.value }));
        state.watch(["phase"], () => (choice.value = state.now.phase));
    }

    /** @param {number} count */
    rank(count) {
        const { build } = this.focus;
        const { key, sign } = this.order();
        const { tool, stage, [key]: column } = build.columns;
        /** @type {string[]} */
        const stageNames = [];
        /** @type {Record<string, (invocation: number) => string>} */
        const names = {
            name: (i) => `${build.texts[tool[i]]} ${build.texts[build.subjects[i]] ?? ""}`,
            stage: (i) => (stageNames[stage[i]] ??= build.stages.name(stage[i])),
        };
        this.shown = firstInOrder(this.included, names[key] ?? ((i) => column[i]), sign, count);
    }

    refresh() {
        const { root, focus } = this;
        this.included = [];
        focus.included.forEach((mark, invocation) => mark && this.included.push(invocation));
        this.rank(FIRST_ROWS);
        const [count, all] = [this.included.length, focus.build.count].map(formatCount);
        pick(root, "output").textContent = count === all ? all : `${count} of ${all}`;
        pick(root, ".none").hidden = this.included.length > 0;
        refill(pick(root, ".chips"), filterChips(focus));
    }

    showRows() {
        refill(
            pick(this.root, "tbody"),
            this.shown.flatMap((each) => this.rows(each))
        );
        pick(this.root, ".more").hidden = this.shown.length >= this.included.length;
    }

    /**
     * The selected invocation has a second row, with its details.
     * @param {number} invocation
     */
    rows(invocation) {
        const { focus, keys } = this;
        const { build, state } = focus;
        const isOpen = invocation === focus.selected;
        const stage = build.stages.name(build.columns.stage[invocation]);
        const opener = button(
            {
                "class": "opener",
                "aria-expanded": String(isOpen),
                "title": build.name(invocation),
                "data-id": invocation,
            },
            () => state.set(isOpen ? NO_SELECTION : { job: invocation, side: focus.side }),
            ...failureBadge(build, invocation),
            element("b", {}, build.tool(invocation)),
            ` ${build.subject(invocation)}`
        );
        const colour = swatch(focus.colourOf(invocation));
        const row = element(
            "tr",
            {},
            element("td", { class: "name" }, opener),
            ...keys
                .slice(1)
                .map((key) =>
                    key === "stage"
                        ? element("td", { class: "name quiet", title: stage }, colour, stage)
                        : element(
                              "td",
                              { class: "figure" },
                              formatFigure(key, build.figure(invocation, key))
                          )
                )
        );
        if (!isOpen) return [row];
        const details = invocationDetails(focus, invocation);
        pick(details, "div").prepend(element("h3", {}, build.name(invocation)));
        const show = () => showJob(focus, invocation);
        pick(details, "div").append(
            button({ class: "control show" }, show, "Show on the timeline")
        );
        return [row, element("tr", {}, element("td", { colspan: keys.length }, details))];
    }
}
