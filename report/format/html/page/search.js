/* Finds the jobs whose tool, file, stage, directory or command holds every word of a query. */
/* exported search */

/**
 * Many jobs share each text, so each is looked through once for each term.
 * @param {Build} build
 * @param {Focus} focus
 * @param {string} query
 * @returns {Uint8Array | null} 1 for each job found; null for an empty query
 */
function search(build, focus, query) {
    const terms = query.toLowerCase().split(/\s+/).filter(Boolean);
    if (terms.length === 0) return null;
    const found = new Uint8Array(build.count).fill(1);
    for (const term of terms) {
        const holds = (/** @type {string} */ text) => text.toLowerCase().includes(term);
        const inText = build.texts.map(holds);
        const inStage = focus.stages.map((_, stage) => holds(focus.stageName(stage)));
        for (let job = 0; job < build.count; job++) {
            const matches =
                found[job] === 1 &&
                (inText[build.columns.tool[job]] ||
                    inText[build.subjects[job]] ||
                    inStage[build.columns.stage[job]] ||
                    build.pieces(job).some((piece) => inText[piece]));
            found[job] = matches ? 1 : 0;
        }
    }
    return found;
}
