/* One build's data. ../data.h describes the layout. */
/* exported loadBuild */

const WORD_END = "\x1f";

/** The invocations of one build, known by their index, with a column for each figure. */
class Build {
    /**
     * @param {Facts} facts
     * @param {Reader} figures
     * @param {Reader} details
     * @param {string[]} texts
     * @param {Reader} references
     */
    constructor(facts, figures, details, texts, references) {
        this.facts = facts;
        this.count = facts.invocation_count;
        this.stages = new Stages(facts);
        this.details = new DetailsData(facts, details);
        /** @type {Record<string, Float64Array>} */
        this.columns = {};
        for (const { key, scale } of facts.columns) {
            const column = figures.numbers(this.count);
            for (let i = 0; i < this.count; i++) if (column[i] > 0) column[i] *= scale;
            this.columns[key] = column;
        }
        // Each start is stored as the time since the one before.
        this.start = this.columns.start_s;
        for (let i = 1; i < this.count; i++) this.start[i] += this.start[i - 1];
        this.end = this.start.map((start, i) => start + this.columns.wall_s[i]);
        const pauses = facts.holds.filter((hold) => hold.is_pause);
        for (const pause of pauses) this.end[pause.invocation] += pause.end_s - pause.start_s;
        this.pauses = Map.groupBy(pauses, (pause) => pause.invocation);
        this.driverKind = facts.kinds.indexOf("driver");
        this.critical = new Uint8Array(this.count);
        for (const invocation of facts.critical_path) this.critical[invocation] = 1;
        this.failed = new Set(facts.failed);
        this.texts = texts;
        this.references = references;
        this.subjects = new Int32Array(this.count).fill(-1);
        this.commandOffsets = new Int32Array(this.count).fill(-1);
        this.commandCount = 0;
        this.indexReferences();
    }

    /**
     * Visits each stretch in which the invocation ran.
     * @param {number} invocation
     * @param {(start: number, end: number) => void} visit
     */
    eachSpan(invocation, visit) {
        let start = this.start[invocation];
        for (const pause of this.pauses.get(invocation) ?? []) {
            visit(start, pause.start_s);
            start = pause.end_s;
        }
        visit(start, this.end[invocation]);
    }

    indexReferences() {
        const reader = this.references;
        for (let invocation = reader.number(); invocation >= 0; invocation = reader.number()) {
            this.subjects[invocation] = reader.number();
        }
        while (reader.more()) {
            this.commandOffsets[reader.number()] = reader.at;
            this.commandCount++;
            for (let left = reader.number(); left > 0; left--) reader.number();
        }
    }

    /**
     * @param {number} invocation
     * @param {string} key
     * @returns {Figure}
     */
    figure(invocation, key) {
        const value = this.columns[key][invocation];
        return value < 0 ? null : value;
    }

    /** @param {number} invocation */
    isDriver(invocation) {
        return this.columns.kind[invocation] === this.driverKind;
    }

    /** @param {number} invocation */
    phase(invocation) {
        return this.stages.items[this.columns.stage[invocation]].name;
    }

    /** @param {number} invocation */
    tool(invocation) {
        return printable(this.texts[this.columns.tool[invocation]]);
    }

    /** @param {number} invocation */
    subject(invocation) {
        return printable(this.texts[this.subjects[invocation]] || "");
    }

    /** @param {number} invocation */
    name(invocation) {
        return `${this.tool(invocation)} ${this.subject(invocation)}`.trim();
    }

    /**
     * The indices in `texts` of the directory and of each fragment of the command. Empty if the
     * build was too large to keep them.
     * @param {number} invocation
     */
    fragments(invocation) {
        const fragments = [];
        this.references.at = this.commandOffsets[invocation];
        if (this.references.at >= 0) {
            for (let left = this.references.number(); left > 0; left--) {
                fragments.push(this.references.number());
            }
        }
        return fragments;
    }

    /** @param {number} invocation */
    command(invocation) {
        const [directory, ...fragments] = this.fragments(invocation).map(
            (fragment) => this.texts[fragment]
        );
        const words = fragments.join("").split(WORD_END).slice(0, -1);
        return directory === undefined ? null : { directory, words };
    }
}

/** @param {Element} holder */
async function loadBuild(holder) {
    const [facts, figures, details, texts, references] = await Promise.all([
        unpackJson(holder, "facts"),
        ...["figures", "details", "texts", "references"].map((name) => unpack(holder, name)),
    ]);
    return new Build(
        facts,
        new Reader(figures),
        new Reader(details),
        new TextDecoder().decode(texts).split("\0"),
        new Reader(references)
    );
}
