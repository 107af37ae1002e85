/* Finds the invocations whose tool, file, stage, directory or command has every word sought. */
/* exported search */

/**
 * A query may be pasted from a command on this page, with the quoting that that was given.
 * @param {string} query
 */
function searchTerms(query) {
    return query
        .replace(/^\s*cd\s+(?=['$/])/, "")
        .split(/\s+|&&|\$?'\\''|\$?'|\\[n'\\]|\\x\w\w|\\u\w{4}|\\U\w{8}/)
        .map((term) => term.replace(/^"|"$/g, "").toLowerCase())
        .filter(Boolean);
}

/**
 * @param {string} directory
 * @param {string} path
 */
function absolutePath(directory, path) {
    const names = [];
    for (const name of (path.startsWith("/") ? path : `${directory}/${path}`).split("/")) {
        if (name === "..") names.pop();
        else if (name !== "" && name !== ".") names.push(name);
    }
    return `/${names.join("/")}`;
}

/**
 * Many invocations share each text, so each is looked through once.
 * @param {Build} build
 * @param {string} term
 * @returns {(invocation: number) => boolean}
 */
function termMatcher(build, term) {
    const { texts, stages, columns } = build;
    const hasTerm = (/** @type {string} */ text) => text.toLowerCase().includes(term);
    const inText = texts.map(hasTerm);
    const inStage = stages.items.map((_, stage) => hasTerm(stages.name(stage)));
    // A command mostly names a file from its own directory, and a reader by its whole path.
    const fileName = term.includes("/") ? term.replace(/\/+$/, "").replace(/.*\//, "") : "";
    const hasFileName = texts.map(
        (text) => fileName !== "" && text.toLowerCase().includes(fileName)
    );
    /** @type {(directory: number, fragment: number) => boolean} */
    const hasPath = (directory, fragment) =>
        hasFileName[fragment] &&
        texts[fragment]
            .split(WORD_END)
            .some((word) => hasTerm(absolutePath(texts[directory], word)));
    return (invocation) =>
        inText[columns.tool[invocation]] ||
        inText[build.subjects[invocation]] ||
        inStage[columns.stage[invocation]] ||
        build.fragments(invocation).some((each, _, all) => inText[each] || hasPath(all[0], each));
}

/**
 * Clears each invocation of `found` that does not match.
 * @param {Build} build
 * @param {string} query
 * @param {Uint8Array} found
 */
function search(build, query, found) {
    for (const term of new Set(searchTerms(query))) {
        const matches = termMatcher(build, term);
        for (let invocation = 0; invocation < build.count; invocation++) {
            if (found[invocation] === 1 && !matches(invocation)) found[invocation] = 0;
        }
    }
}
