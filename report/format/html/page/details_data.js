/* What is known of each invocation beyond its columns. ../details.h describes the layout. */
/* exported DetailsData */

class DetailsData {
    /**
     * @param {Facts} facts
     * @param {Reader} reader
     */
    constructor(facts, reader) {
        this.fields = facts.details;
        this.count = facts.invocation_count;
        this.reader = reader;
        /** @type {ReturnType<DetailsData["scan"]> | null} */
        this.scanned = null;
    }

    /** Made at the first use, so that a large page opens without it. */
    get index() {
        return (this.scanned ??= this.scan());
    }

    scan() {
        const { reader, fields, count } = this;
        const offsets = new Int32Array(count).fill(-1);
        const parents = new Int32Array(count).fill(-1);
        /** @type {number[][]} pairs, by their position in each */
        const [makers, users] = [[], []];
        const parentField = fields.findIndex(({ key }) => key === "parent_distance");
        for (reader.at = 0; reader.more();) {
            const invocation = reader.number();
            offsets[invocation] = reader.at;
            for (let i = 0, length = reader.number(); i < length; i++) {
                const value = reader.number();
                if (i === parentField && value > 0) parents[invocation] = invocation - value;
                if (i < fields.length || (i - fields.length) % 2 === 1) continue;
                makers.push(value);
                users.push(invocation);
            }
        }
        return { offsets, parents, makers, users, isWhole: !offsets.includes(-1) };
    }

    /**
     * @param {number} invocation
     * @returns {Details | null} null if the page had no room for them
     */
    of(invocation) {
        const { reader, fields, index } = this;
        if (index.offsets[invocation] < 0) return null;
        reader.at = index.offsets[invocation];
        const numbers = reader.numbers(reader.number());
        const figures = fields.map(({ key, scale }, i) => [
            key,
            numbers[i] < 0 ? null : numbers[i] * scale,
        ]);
        const needs = [];
        for (let i = fields.length; i < numbers.length; i += 2) {
            needs.push({ invocation: numbers[i], source: numbers[i + 1] });
        }
        return { figures: Object.fromEntries(figures), needs, parent: index.parents[invocation] };
    }

    /**
     * Those that needed it, in order of their start.
     * @param {number} maker
     */
    usersOf(maker) {
        const { makers, users } = this.index;
        return users.filter((_, i) => makers[i] === maker).sort((a, b) => a - b);
    }
}
