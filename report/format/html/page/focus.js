/* What the state means for each build: which invocations are in view, and their colours. */
/* exported focusOn, filterChips, FILTER_KEYS, COLOUR_KEYS, DRIVERS */

/** No more than these can be told apart by colour-blind eyes. */
const STAGE_COLOURS = [0, 1, 2, 3, 4, 5, 6].map((number) => `stage-${number}`);
/** @type {ViewKey[]} */
const FILTER_KEYS = ["stage", "phase", "search", "finding"];
/** @type {ViewKey[]} */
const COLOUR_KEYS = ["stage", "colour"];
/** It is chosen like a phase. */
const DRIVERS = "drivers";

class Focus {
    /**
     * @param {State} state
     * @param {View} view
     * @param {Build} build
     * @param {number} side
     */
    constructor(state, view, build, side) {
        this.state = state;
        this.view = view;
        this.build = build;
        this.side = side;
        /** The stage that the page is narrowed to; -1 if this build lacks it. */
        this.scope = 0;
        /** @type {Group[]} */
        this.groups = [];
        /** For each stage: -1 outside the scope. */
        this.groupOfStage = new Int32Array(build.stages.items.length);
        this.included = new Uint8Array(build.count);
    }

    /** Or -1. */
    get selected() {
        const { job, side } = this.state.now;
        return side === this.side ? indexWithin(job, this.build.count) : -1;
    }

    /** @returns {Finding | undefined} */
    get finding() {
        return this.build.facts.advice?.findings[this.state.now.finding];
    }

    /** @param {Group[]} groups the last is for the rest */
    regroup(groups) {
        const { stages } = this.build;
        const chosen = groups.map(({ stage }) => (stage === "" ? -1 : stages.find(stage)));
        const phases = groups.map(({ name, stage }) => (stage === "" ? name : null));
        this.groups = groups;
        stages.items.forEach(({ parent, name, is_phase: isPhase }, stage) => {
            let group = stage > 0 ? this.groupOfStage[parent] : -1;
            if (stage === this.scope) group = groups.length - 1;
            if (chosen.includes(stage)) group = chosen.indexOf(stage);
            if (isPhase && group >= 0 && phases.includes(name)) group = phases.indexOf(name);
            if (isPhase && group >= 0 && name !== "") groups[group].used = true;
            this.groupOfStage[stage] = group;
        });
    }

    refilter() {
        const { build, included } = this;
        const { phase, search: query } = this.state.now;
        const concerned = this.finding ? evidenceMarks(build, this.finding) : null;
        const phaseOf = (/** @type {number} */ i) => (build.isDriver(i) ? DRIVERS : build.phase(i));
        for (let i = 0; i < build.count; i++) {
            const fits = this.groupOf(i) >= 0 && (phase === "" || phaseOf(i) === phase);
            included[i] = fits ? (concerned?.[i] ?? 1) : 0;
        }
        search(build, query, included);
    }

    /** @param {number} invocation */
    groupOf(invocation) {
        return this.groupOfStage[this.build.columns.stage[invocation]];
    }

    /** @param {number} invocation */
    colourOf(invocation) {
        if (this.build.failed.has(invocation)) return "failed";
        return this.colourOfStage(this.build.columns.stage[invocation]);
    }

    /** @param {number} stage */
    colourOfStage(stage) {
        return this.groups[this.groupOfStage[stage]]?.colour ?? "other";
    }
}

/**
 * The heaviest stages of all the builds, so that a colour means the same in each.
 * @param {Focus[]} foci
 * @returns {Group[]}
 */
function stageGroups(foci) {
    const candidates = foci.flatMap(({ build: { stages }, scope }) =>
        (scope < 0 ? [] : stages.mainParts(scope).slice(0, STAGE_COLOURS.length)).map((part) => ({
            name: stages.name(part, scope) || stages.name(part),
            stage: stages.name(part),
            share: stages.weight(part) / stages.weight(scope),
            order: part,
        }))
    );
    candidates.sort((a, b) => b.share - a.share);
    // Stages are numbered in the order in which they started, which is that of the legend.
    return candidates
        .filter((each, i) => candidates.findIndex(({ stage }) => stage === each.stage) === i)
        .slice(0, STAGE_COLOURS.length)
        .map((each, i) => ({ ...each, colour: STAGE_COLOURS[i], used: false }))
        .sort((a, b) => a.order - b.order);
}

/**
 * Must come before any other watcher of the state, since those read what it works out.
 * @param {State} state
 * @param {Build[]} builds
 */
function focusOn(state, builds) {
    const view = new View(state, Math.max(...builds.map((build) => build.facts.wall_s)));
    const foci = builds.map((build, side) => new Focus(state, view, build, side));
    /** @type {(name: string, colour: string) => Group} */
    const group = (name, colour) => ({ name, colour, stage: "", used: false });
    state.watch(COLOUR_KEYS, () => {
        for (const focus of foci) focus.scope = focus.build.stages.find(state.now.stage);
        const groups =
            state.now.colour === "phase"
                ? builds[0].facts.phases.map((name) => group(name, name))
                : stageGroups(foci);
        groups.push(group("the rest", "other"));
        for (const focus of foci) focus.regroup(groups);
    });
    state.watch(FILTER_KEYS, () => foci.forEach((focus) => focus.refilter()));
    return foci;
}

/**
 * Says what the page is narrowed to. Each chip leads back out of its part of that.
 * @param {Focus} focus
 */
function filterChips({ state, finding }) {
    const { stage, phase, search: query } = state.now;
    /** @type {(text: string, changes: Partial<ViewFields>) => HTMLElement[]} */
    const chip = (text, changes) => [
        button(
            { "class": "chip", "aria-label": `Remove the filter ${printable(text)}` },
            () => state.set(changes),
            `${printable(text)} ×`
        ),
    ];
    return [
        ...(stage ? chip(`stage: ${stage}`, { stage: "" }) : []),
        ...(phase ? chip(`phase: ${phase}`, { phase: "" }) : []),
        ...(query ? chip(`search: ${query}`, { search: "" }) : []),
        ...(finding ? chip(`finding ${state.now.finding + 1}`, { finding: -1 }) : []),
    ];
}
