/* Why an invocation ran, why it ran no sooner, and what it has to do with the others. */
/* exported explanationsOf */

/** By EdgeSource. */
const EVIDENCE_WORDS = ["observed", "declared", "named in both commands", "inferred"];
const KILLED = "Memory ran out, and the OOM killer took one of its processes.";
/** A shorter wait is only its driver at work. */
const NOTABLE_WAIT_S = 0.01;
/** Of its wall time. */
const NOTABLE_STALL_SHARE = 0.05;
const FIRST_RELATIVES = 5;
const MORE_RELATIVES = 100;

/**
 * @param {Focus} focus
 * @param {Details} details
 * @returns {(Node | string)[][]} sentences
 */
function whyNoSooner(focus, { figures, parent }) {
    const { queued_s: queued, slotless_s: slotless, awaited, evidence, slots, cap } = figures;
    const { texts } = focus.build;
    const sentences = parent < 0 ? [] : [["It was started by ", jobLink(focus, parent), "."]];
    if (queued === null) return sentences;
    sentences.push(
        awaited === null
            ? ["No other job was seen to hold it up."]
            : [
                  "It had to wait for ",
                  jobLink(focus, awaited),
                  ` (${EVIDENCE_WORDS[evidence ?? 0]}).`,
              ]
    );
    if (queued < NOTABLE_WAIT_S) return [...sentences, ["It had a slot as soon as it was ready."]];
    const since = awaited === null ? "after its driver began" : "after that";
    const parts = [`It got its slot ${formatSeconds(queued)} ${since}.`];
    if (slots !== null && (slotless ?? 0) >= NOTABLE_WAIT_S) {
        parts.push(`No slot was free for ${formatSeconds(slotless)}: ${sentence(texts[slots])}`);
    }
    if (cap !== null) parts.push(`It was under a limit: ${sentence(texts[cap])}`);
    return [...sentences, [parts.join(" ")]];
}

/**
 * @param {Build} build
 * @param {number} invocation
 * @param {Details} details
 */
function stallsOf(build, invocation, { figures }) {
    const { held_s: held, cpu_wait_s: queued, io_wait_s: disk, slept_s: slept, sleep } = figures;
    const least = Math.max(NOTABLE_STALL_SHARE * build.columns.wall_s[invocation], NOTABLE_WAIT_S);
    const isNotable = (/** @type {Figure} */ seconds) => seconds !== null && seconds >= least;
    return [
        held && `buildstat --govern held it for ${formatSeconds(held)}.`,
        isNotable(queued) && `It queued ${formatSeconds(queued)} for a core.`,
        isNotable(disk) && `It waited ${formatSeconds(disk)} for the disk.`,
        sleep !== null &&
            isNotable(slept) &&
            `It slept about ${formatSeconds(slept)} ${sentence(build.texts[sleep])}`,
    ]
        .filter((text) => typeof text === "string")
        .map((text) => [text]);
}

/**
 * @param {Focus} focus
 * @param {string} heading
 * @param {{invocation: number, source?: number}[]} relatives
 * @param {string} none what to say if there are none
 */
function relativesList(focus, heading, relatives, none) {
    const list = element("ul", { "class": "relatives", "data-list": heading });
    const show = (/** @type {number} */ count) => {
        const items = relatives.slice(0, count).map(({ invocation, source }) => {
            const wall = formatSeconds(focus.build.columns.wall_s[invocation]);
            const remark = source ? `${wall}, ${EVIDENCE_WORDS[source]}` : wall;
            const note = element("span", { class: "quiet" }, ` ${remark}`);
            return element("li", {}, jobLink(focus, invocation), note);
        });
        if (count < relatives.length) {
            const more = moreButton(relatives.length - count, () => show(count + MORE_RELATIVES));
            items.push(element("li", {}, more));
        }
        refill(list, items);
    };
    show(FIRST_RELATIVES);
    const body = relatives.length > 0 ? list : element("p", { class: "quiet" }, none);
    return element("div", {}, element("h4", {}, heading), body);
}

/**
 * @param {Focus} focus
 * @param {number} invocation
 * @param {Details} details
 */
function explanationsOf(focus, invocation, details) {
    const { build } = focus;
    const { cause, inputs } = details.figures;
    /** @type {(heading: string, sentences: (Node | string)[][]) => HTMLElement[]} */
    const part = (heading, sentences) => {
        const text = element("ul", {}, ...sentences.map((words) => element("li", {}, ...words)));
        return sentences.length > 0 ? [element("div", {}, element("h4", {}, heading), text)] : [];
    };
    const needs = details.needs.toSorted(
        (a, b) => build.end[b.invocation] - build.end[a.invocation]
    );
    const users = build.details.usersOf(invocation).map((user) => ({ invocation: user }));
    const noNeed = inputs ? "Nothing that this build was seen to make." : "Its inputs are unknown.";
    const usersHeading = build.details.index.isWhole ? "Needed by" : "Needed by, of the longest";
    const hasRelatives = needs.length + users.length > 0 || !build.isDriver(invocation);
    return [
        ...part("Why it failed", build.facts.killed.includes(invocation) ? [[KILLED]] : []),
        ...part("Why it was rebuilt", cause === null ? [] : [[sentence(build.texts[cause])]]),
        ...part("What it waited for", [
            ...whyNoSooner(focus, details),
            ...stallsOf(build, invocation, details),
        ]),
        ...(hasRelatives
            ? [
                  relativesList(focus, "It needed", needs, noNeed),
                  relativesList(focus, usersHeading, users, "Nothing that was seen."),
              ]
            : []),
    ];
}
