/* The time to parse headers, as a picture and a table to drill into. Each header lies beneath the
 * one that brought it in, and is as wide as its time with all that it brings in. */
/* exported HeaderPicture */

const HEADER_LEVELS = 7;
const HEADER_ROW_PX = 24;
/** Of the picture's width: the thinnest box that is drawn. */
const THINNEST_HEADER_SHARE = 0.004;
const FIRST_HEADER_ROWS = 8;

/**
 * @param {HTMLElement} box
 * @param {number} level
 * @param {number} left as a share of the picture's width, like the next
 * @param {number} width
 */
function placed(box, level, left, width) {
    box.style.inset = `${level * HEADER_ROW_PX}px auto auto ${100 * left}%`;
    box.style.width = `${100 * width}%`;
    return { box, level };
}

class HeaderPicture {
    /**
     * @param {HTMLElement} root
     * @param {State} state
     * @param {HeaderFacts} facts
     */
    constructor(root, state, facts) {
        const { nodes } = facts;
        this.root = root;
        this.state = state;
        this.nodes = nodes;
        /** @type {number[][]} of each node, costliest first */
        this.children = nodes.map(() => []);
        nodes.forEach(({ parent }, node) => node > 0 && this.children[parent].push(node));
        for (const each of this.children) each.sort((a, b) => nodes[b].here_s - nodes[a].here_s);

        const [parsing, all] = [nodes[0].here_s, facts.cpu_s];
        pick(root, ".total").textContent = [
            `Parsing headers takes${facts.is_traced ? "" : " an estimated"}`,
            formatSeconds(parsing),
            `of the compiles' ${formatSeconds(all)} of CPU time (${formatShare(parsing / all)}).`,
            ...facts.warnings,
        ].join(" ");
        state.watch(["header"], () => this.show());
    }

    /** @param {number} node */
    name(node) {
        const fallback = node === 0 ? "All headers" : "(no #include line was found)";
        return printable(this.nodes[node].header?.name ?? fallback);
    }

    /**
     * @param {number} node
     * @param {string} text
     */
    opener(node, text) {
        return button({ class: "link" }, () => this.state.set({ header: node }), text);
    }

    show() {
        const top = Math.max(indexWithin(this.state.now.header, this.nodes.length), 0);
        const chain = [];
        for (let node = this.nodes[top].parent; node >= 0; node = this.nodes[node].parent) {
            chain.unshift(this.opener(node, this.name(node)), " › ");
        }
        refill(pick(this.root, ".chain"), [...chain, element("b", {}, this.name(top))]);
        pick(this.root, ".chosen").textContent = this.describe(top);
        const boxes = this.boxes(top, 0, 0, this.nodes[top].here_s);
        const picture = pick(this.root, ".picture");
        const levels = 1 + Math.max(...boxes.map(({ level }) => level));
        picture.style.height = `${levels * HEADER_ROW_PX}px`;
        picture.replaceChildren(...boxes.map(({ box }) => box));
        this.showTable(top, FIRST_HEADER_ROWS);
    }

    /** @param {number} node */
    describe(node) {
        const { header, here_s: here } = this.nodes[node];
        if (header === undefined) return "";
        const { path, compiles, parse_s: parse, rebuild_cpu_s: touch } = header;
        return (
            `${printable(path)} takes ${formatSeconds(here)} by this chain. It is read by ` +
            `${formatCount(compiles)} compile${compiles === 1 ? "" : "s"}, and costs ` +
            `${formatSeconds(parse)} to include and ${formatSeconds(touch)} to touch.`
        );
    }

    /**
     * The table has the same links, for the keyboard and for screen readers.
     * @param {number} node
     * @param {number} level
     * @param {number} offset the time to its left
     * @param {number} whole the time that fills the picture
     * @returns {{box: HTMLElement, level: number}[]}
     */
    boxes(node, level, offset, whole) {
        const { header, here_s: here } = this.nodes[node];
        const kind = header === undefined ? "none" : header.own ? "own" : "outside";
        const title = `${this.name(node)}: ${formatSeconds(here)}`;
        // A box has room for little more than the file's own name.
        const label = header?.own ? this.name(node).replace(/.*\//, "") : this.name(node);
        const box = element("div", { class: kind, title }, element("span", {}, label));
        box.addEventListener("click", () => this.state.set({ header: node }));
        const boxes = [placed(box, level, offset / whole, here / whole)];
        if (level + 1 === HEADER_LEVELS) return boxes;
        let [thinCount, thin] = [0, 0];
        for (const child of this.children[node]) {
            const time = this.nodes[child].here_s;
            if (time < THINNEST_HEADER_SHARE * whole) {
                [thinCount, thin] = [thinCount + 1, thin + time];
            } else {
                boxes.push(...this.boxes(child, level + 1, offset, whole));
                offset += time;
            }
        }
        if (thin >= THINNEST_HEADER_SHARE * whole) {
            const text = `${formatCount(thinCount)} smaller`;
            const rest = element("div", { class: "rest", title: text }, element("span", {}, text));
            boxes.push(placed(rest, level + 1, offset / whole, thin / whole));
        }
        return boxes;
    }

    /**
     * @param {number} top
     * @param {number} count
     */
    showTable(top, count) {
        const children = this.children[top];
        const rows = children.slice(0, count).map((node) => {
            const { header, here_s: here } = this.nodes[node];
            const figures = [
                formatSeconds(here),
                formatShare(here / this.nodes[0].here_s),
                formatSeconds(header?.parse_s ?? null),
                formatCount(header?.compiles ?? null),
                formatSeconds(header?.rebuild_cpu_s ?? null),
            ];
            // The end of a name is cut off first, so the folder follows the file.
            const name = this.name(node);
            const split = header?.own ? name.lastIndexOf("/") + 1 : 0;
            const opener = this.opener(node, name.slice(split));
            const folder = element("span", { class: "quiet" }, ` ${name.slice(0, split)}`);
            const cells = figures.map((text) => element("td", { class: "figure" }, text));
            return element(
                "tr",
                {},
                element("td", { class: "name", title: name }, opener, folder),
                ...cells
            );
        });
        if (count < children.length) {
            const more = moreButton(children.length - count, () => this.showTable(top, Infinity));
            rows.push(element("tr", {}, element("td", { colspan: 6 }, more)));
        }
        if (rows.length === 0) {
            const text = "It brings in no other header of any weight.";
            rows.push(element("tr", {}, element("td", { colspan: 6, class: "quiet" }, text)));
        }
        refill(pick(this.root, "tbody"), rows);
    }
}
