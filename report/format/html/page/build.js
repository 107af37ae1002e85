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
        this.driverKind = facts.kinds.indexOf("driver");
        this.critical = new Uint8Array(this.count);
        for (const job of facts.critical_path) this.critical[job] = 1;
        this.texts = texts;
        this.references = references;
        this.subjects = new Int32Array(this.count).fill(-1);
        this.commandOffsets = new Int32Array(this.count).fill(-1);
        this.indexReferences();
    }

    indexReferences() {
        const reader = this.references;
        for (let job = reader.number(); job >= 0; job = reader.number()) {
            this.subjects[job] = reader.number();
        }
        while (reader.more()) {
            this.commandOffsets[reader.number()] = reader.at;
            for (let left = reader.number(); left > 0; left--) reader.number();
        }
    }

    /**
     * @param {number} job
     * @param {string} key
     * @returns {Figure}
     */
    figure(job, key) {
        const value = this.columns[key][job];
        return value < 0 ? null : value;
    }

    /** @param {number} job */
    isDriver(job) {
        return this.columns.kind[job] === this.driverKind;
    }

    /** @param {number} job */
    tool(job) {
        return printable(this.texts[this.columns.tool[job]]);
    }

    /** @param {number} job */
    subject(job) {
        return printable(this.texts[this.subjects[job]] || "");
    }

    /** @param {number} job */
    name(job) {
        return `${this.tool(job)} ${this.subject(job)}`.trim();
    }

    /**
     * The indices in `texts` of the directory and of each piece of the command. Empty if the
     * build was too large to keep them.
     * @param {number} job
     */
    pieces(job) {
        const pieces = [];
        this.references.at = this.commandOffsets[job];
        if (this.references.at >= 0) {
            for (let left = this.references.number(); left > 0; left--) {
                pieces.push(this.references.number());
            }
        }
        return pieces;
    }

    /** @param {number} job */
    command(job) {
        const [directory, ...pieces] = this.pieces(job).map((piece) => this.texts[piece]);
        const words = pieces.join("").split(WORD_END).slice(0, -1);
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
