/* Finds the invocations whose tool, file, stage, directory or command has every word sought. */
/* exported search */

/**
 * Many invocations share each text, so each is looked through once for each term.
 * @param {Build} build
 * @param {Focus} focus
 * @param {string} query
 * @returns {Uint8Array | null} 1 for each invocation found; null for an empty query
 */
function search(build, focus, query) {
    const terms = query.toLowerCase().split(/\s+/).filter(Boolean);
    if (terms.length === 0) return null;
    const found = new Uint8Array(build.count).fill(1);
    for (const term of terms) {
        const holds = (/** @type {string} */ text) => text.toLowerCase().includes(term);
        const inText = build.texts.map(holds);
        const inStage = focus.stages.map((_, stage) => holds(focus.stageName(stage)));
        for (let invocation = 0; invocation < build.count; invocation++) {
            const matches =
                found[invocation] === 1 &&
                (inText[build.columns.tool[invocation]] ||
                    inText[build.subjects[invocation]] ||
                    inStage[build.columns.stage[invocation]] ||
                    build.fragments(invocation).some((fragment) => inText[fragment]));
            found[invocation] = matches ? 1 : 0;
        }
    }
    return found;
}
