/* Unpacks a build's data. ../data.h describes the layout. */
/* exported loadBuild */

const WORD_END = "\x1f";

/** @param {HTMLElement} script holds gzip, in base64 */
async function unpack(script) {
    const text = atob(script.textContent || "");
    const packed = new Uint8Array(text.length);
    for (let i = 0; i < text.length; i++) packed[i] = text.charCodeAt(i);
    const stream = new Response(packed).body || new ReadableStream();
    const unpacked = new Response(stream.pipeThrough(new window.DecompressionStream("gzip")));
    return new Uint8Array(await unpacked.arrayBuffer());
}

class Reader {
    /** @param {Uint8Array} bytes */
    constructor(bytes) {
        this.bytes = bytes;
        this.at = 0;
    }

    more() {
        return this.at < this.bytes.length;
    }

    /** Seven bits a byte, lowest first, holding the number plus one: so -1, "unknown", fits. */
    number() {
        let value = -1;
        for (let scale = 1; ; scale *= 128) {
            const byte = this.bytes[this.at++];
            value += (byte & 127) * scale;
            if (!(byte & 128)) return value;
        }
    }

    /** @param {number} count */
    numbers(count) {
        const values = new Float64Array(count);
        for (let i = 0; i < count; i++) values[i] = this.number();
        return values;
    }
}

/** The invocations of one build, known by their index, with a column for each figure. */
class Build {
    /**
     * @param {Facts} facts
     * @param {Reader} figures
     * @param {string[]} texts
     * @param {Reader} references
     */
    constructor(facts, figures, texts, references) {
        this.facts = facts;
        this.count = facts.invocation_count;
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
        /** @type {Map<number, Facts["pauses"]>} */
        this.pauses = new Map();
        for (const pause of facts.pauses) {
            this.end[pause.invocation] += pause.end_s - pause.start_s;
            if (!this.pauses.has(pause.invocation)) this.pauses.set(pause.invocation, []);
            this.pauses.get(pause.invocation)?.push(pause);
        }
        this.driverKind = facts.kinds.indexOf("driver");
        this.critical = new Uint8Array(this.count);
        for (const invocation of facts.critical_path) this.critical[invocation] = 1;
        this.texts = texts;
        this.references = references;
        this.subjects = new Int32Array(this.count).fill(-1);
        this.commandOffsets = new Int32Array(this.count).fill(-1);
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

/** @param {HTMLElement} holder */
async function loadBuild(holder) {
    const [facts, figures, texts, references] = await Promise.all(
        ["facts", "figures", "texts", "references"].map((name) =>
            unpack(pick(holder, `[data-name="${name}"]`))
        )
    );
    const decoder = new TextDecoder();
    return new Build(
        JSON.parse(decoder.decode(facts)),
        new Reader(figures),
        decoder.decode(texts).split("\0"),
        new Reader(references)
    );
}
