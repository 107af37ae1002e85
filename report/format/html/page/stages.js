/* A build's stages as a tree, each known by its index. Stage 0 is the whole build. */
/* exported Stages */

/** A stage that holds more than this is coloured by its parts. */
const OVERWHELMING_SHARE = 0.8;

class Stages {
    /** @param {Facts} facts */
    constructor({ stages, stage_metrics: keys }) {
        const items = stages.map(([name, parent, isPhase, bound, ...figures]) => {
            /** @type {StageFacts} */
            const item = { name, parent, is_phase: isPhase, bound, weighted_s: 0 };
            keys.forEach((key, i) => (item[key] = figures[i]));
            return item;
        });
        this.items = items;
        /** @type {number[][]} the parts of each stage, heaviest first */
        this.parts = items.map(() => []);
        items.forEach(({ parent }, stage) => stage > 0 && this.parts[parent].push(stage));
        for (const parts of this.parts) parts.sort((a, b) => this.weight(b) - this.weight(a));
    }

    /** @param {number} stage */
    weight(stage) {
        return this.items[stage].weighted_s;
    }

    /**
     * @param {number} stage
     * @param {number} under the stage that the name starts below
     */
    name(stage, under = 0) {
        let name = "";
        for (let at = stage; at !== under && at > 0; at = this.items[at].parent) {
            if (this.items[at].name === "") continue;
            name = `${this.items[at].is_phase ? " " : "/"}${this.items[at].name}${name}`;
        }
        return printable(name.slice(1));
    }

    /**
     * Names, unlike indices, mean the same in every build.
     * @param {string} name
     * @returns {number} -1 where there is none
     */
    find(name) {
        if (name === "") return 0;
        return this.items.findIndex(
            (item, stage) =>
                stage > 0 && name.endsWith(printable(item.name)) && this.name(stage) === name
        );
    }

    /**
     * The parts that `scope` is best divided into, heaviest first. None is inside another.
     * @param {number} scope
     */
    mainParts(scope) {
        let stages = [scope];
        const overwhelming = OVERWHELMING_SHARE * this.weight(scope);
        while (this.parts[stages[0]].length > 0 && this.weight(stages[0]) >= overwhelming) {
            stages = this.parts[stages[0]].concat(stages.slice(1));
            stages.sort((a, b) => this.weight(b) - this.weight(a));
        }
        return stages.filter((stage) => this.weight(stage) > 0 && this.items[stage].name !== "");
    }
}
