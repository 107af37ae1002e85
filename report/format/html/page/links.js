/* Leads from one part of the page to a view of another. */
/* exported fieldsToShow, showJob, jobLink, connectLinks, scrollToTimeline */

/** An invocation with less of the view than this is hard to make out. */
const VISIBLE_JOB_SHARE = 0.01;
/** Each side of one that is zoomed to, in its own lengths. */
const JOB_MARGIN = 4;

/**
 * The fields of the state that select an invocation. The view moves only if it has to.
 * @param {Focus} focus
 * @param {number} invocation
 * @returns {Partial<ViewFields>}
 */
function fieldsToShow({ view, build, side }, invocation) {
    const [start, end] = [build.start[invocation], build.end[invocation]];
    const seen = Math.min(end, view.from + view.span) - Math.max(start, view.from);
    const isVisible = seen >= Math.max(VISIBLE_JOB_SHARE * view.span, (end - start) / 2);
    return { job: invocation, side, ...(isVisible ? {} : view.framing(start, end, JOB_MARGIN)) };
}

/** @param {number} side */
function scrollToTimeline(side) {
    const plot = /** @type {HTMLElement} */ (document.querySelectorAll(".plot")[side]);
    (side > 0 ? plot : pick(document, ".timeline")).scrollIntoView();
    plot.focus({ preventScroll: true });
    const jobs = plot.querySelector('[data-track="Jobs"]');
    // The details may yet change the layout.
    if (jobs) requestAnimationFrame(() => keepClearOfDetails(jobs.getBoundingClientRect().top));
}

/**
 * @param {Focus} focus
 * @param {number} invocation
 */
function showJob(focus, invocation) {
    focus.state.set(fieldsToShow(focus, invocation));
    scrollToTimeline(focus.side);
}

/**
 * @param {Focus} focus
 * @param {number} invocation
 */
function jobLink(focus, invocation, name = focus.build.name(invocation)) {
    return button({ class: "link", title: name }, () => showJob(focus, invocation), name);
}

/**
 * Shows a finding's invocations, and selects the only one.
 * @param {Focus} focus
 * @param {number} number
 * @returns {Partial<ViewFields>}
 */
function fieldsForFinding({ build, view }, number) {
    const finding = build.facts.advice?.findings[number];
    const marks = finding ? evidenceMarks(build, finding) : null;
    if (marks === null) return {};
    const [first, last] = [marks.indexOf(1), marks.lastIndexOf(1)];
    const end = marks.reduce((most, mark, i) => (mark ? Math.max(most, build.end[i]) : most), 0);
    const framing = view.framing(build.start[first], end, CLOSE_MARGIN);
    return { job: first === last ? first : -1, ...framing };
}

/**
 * Reveals the summary's links. Each starts afresh, so that no filter hides what it leads to.
 * @param {Focus} focus
 */
function connectLinks(focus) {
    for (const link of document.querySelectorAll("a")) {
        link.hidden = false;
        link.addEventListener("click", (event) => {
            if (event.ctrlKey || event.metaKey || event.shiftKey) return;
            event.preventDefault();
            const fields = State.parse(link.hash);
            const { start, end } = focus.build;
            const framing =
                fields.finding >= 0
                    ? fieldsForFinding(focus, fields.finding)
                    : focus.view.framing(start[fields.job], end[fields.job], JOB_MARGIN);
            focus.state.set({ ...fields, ...framing });
            scrollToTimeline(0);
        });
    }
}
