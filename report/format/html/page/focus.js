/* What the reader is looking at: a stage, a search, an invocation, and the colours. */
/* exported Focus, scopeChip */

/** No more than these can be told apart by colour-blind eyes. */
const STAGE_COLOURS = [0, 1, 2, 3, 4, 5, 6].map((number) => `stage-${number}`);
/** A stage that holds more than this is coloured by its parts. */
const OVERWHELMING_SHARE = 0.8;

/** Sends "regroup", "filter" or "select" for what changed, and then "change". */
class Focus extends EventTarget {
    /**
     * @param {Build} build
     * @param {Focus} [model] of another build, whose stages of the same name lend their colours
     */
    constructor(build, model) {
        super();
        this.build = build;
        this.model = model;
        this.stages = build.facts.stages;
        /** @type {number[][]} the parts of each stage, heaviest first */
        this.parts = this.stages.map(() => []);
        this.stages.forEach(({ parent }, stage) => stage > 0 && this.parts[parent].push(stage));
        for (const parts of this.parts) parts.sort((a, b) => this.weight(b) - this.weight(a));
        this.scope = 0;
        this.invocation = -1;
        this.byPhase = false;
        /** @type {Uint8Array | null} which invocations the search found; null for no search */
        this.found = null;
        /** @type {Group[]} */
        this.groups = [];
        /** For each stage: -1 outside the scope. */
        this.groupOfStage = new Int32Array(this.stages.length);
        this.regroup();
    }

    /** @param {number} stage */
    weight(stage) {
        return this.stages[stage].weighted_s;
    }

    /**
     * @param {number} stage
     * @param {number} under the stage that the name starts below
     */
    stageName(stage, under = 0) {
        let name = "";
        for (let at = stage; at !== under && at > 0; at = this.stages[at].parent) {
            if (this.stages[at].name === "") continue;
            name = `${this.stages[at].is_phase ? " " : "/"}${this.stages[at].name}${name}`;
        }
        return printable(name.slice(1) || this.stages[stage].name);
    }

    /** The heaviest stages under the scope, none inside another. */
    heaviestStages() {
        let stages = [this.scope];
        const overwhelming = OVERWHELMING_SHARE * this.weight(this.scope);
        while (this.parts[stages[0]].length > 0 && this.weight(stages[0]) >= overwhelming) {
            stages = this.parts[stages[0]].concat(stages.slice(1));
            stages.sort((a, b) => this.weight(b) - this.weight(a));
        }
        return stages.slice(0, STAGE_COLOURS.length).filter((stage) => this.weight(stage) > 0);
    }

    /**
     * @param {number[]} stages
     * @returns {Group[]}
     */
    stageGroups(stages) {
        const names = stages.map((stage) => this.stageName(stage, this.scope));
        const others = this.model ? this.model.groups.filter(({ stage }) => stage > 0) : [];
        const lent = names.map((name) => others.find((group) => group.name === name));
        const free = STAGE_COLOURS.filter((colour) => !lent.some((g) => g && g.colour === colour));
        return stages.map((stage, i) => {
            const { colour } = lent[i] || { colour: free.shift() || "other" };
            return { name: names[i], colour, stage, used: false };
        });
    }

    regroup() {
        const { phases } = this.build.facts;
        const chosen = this.byPhase ? [] : this.heaviestStages();
        this.groups = this.byPhase
            ? phases.map((name) => ({ name, colour: name, stage: 0, used: false }))
            : this.stageGroups(chosen);
        const rest =
            this.groups.push({ name: "the rest", colour: "other", stage: 0, used: false }) - 1;
        this.stages.forEach(({ parent, name, is_phase: isPhase }, stage) => {
            let group = stage === this.scope ? rest : stage > 0 ? this.groupOfStage[parent] : -1;
            if (chosen.includes(stage)) group = chosen.indexOf(stage);
            if (this.byPhase && isPhase && group >= 0 && name !== "") group = phases.indexOf(name);
            if (isPhase && group >= 0 && name !== "") this.groups[group].used = true;
            this.groupOfStage[stage] = group;
        });
    }

    /** @param {number} invocation */
    groupOf(invocation) {
        return this.groupOfStage[this.build.columns.stage[invocation]];
    }

    /** @param {number} invocation */
    colourOf(invocation) {
        const group = this.groupOf(invocation);
        return group < 0 ? "other" : this.groups[group].colour;
    }

    /** @param {number} invocation */
    includes(invocation) {
        return (
            this.groupOf(invocation) >= 0 && (this.found === null || this.found[invocation] === 1)
        );
    }

    /** @param {string[]} events */
    announce(...events) {
        for (const event of [...events, "change"]) this.dispatchEvent(new Event(event));
    }

    /** @param {number} stage */
    setScope(stage) {
        this.scope = stage;
        this.regroup();
        this.announce("regroup", "filter");
    }

    /** @param {boolean} byPhase */
    colourByPhase(byPhase) {
        this.byPhase = byPhase;
        this.regroup();
        this.announce("regroup");
    }

    /** @param {Uint8Array | null} found */
    setFound(found) {
        this.found = found;
        this.announce("filter");
    }

    /** @param {number} invocation or -1 */
    select(invocation) {
        this.invocation = invocation;
        this.announce("select");
    }
}

/**
 * Says which stage the page is narrowed to, if any, and leads back out of it.
 * @param {Focus} focus
 */
function scopeChip(focus) {
    if (focus.scope === 0) return [];
    const name = focus.stageName(focus.scope);
    const attributes = { "class": "chip", "aria-label": `Only ${name}. Show every stage` };
    return [button(attributes, () => focus.setScope(0), `${name} ×`)];
}
