/* Moves around a timeline by key and by button. */
/* exported keyActions, connectKeys, criticalStepper, ZOOM_STEP */

const ZOOM_STEP = 1.6;
const PAN_STEP = 0.15;
/** The share of the critical path that makes one of its steps worth a look. A configure script has
 * thousands of probes, so they need more. */
const NOTABLE_STEP_SHARE = 0.002;
const NOTABLE_PROBE_SHARE = 0.02;
/** Where no step has that share, this many of the longest are taken. */
const LONGEST_STEPS = 20;

/**
 * The steps of the critical path that matter, in time order.
 * @param {Build} build
 */
function notableSteps(build) {
    const path = build.facts.critical_path;
    const wall = build.columns.wall_s;
    const total = path.reduce((sum, step) => sum + wall[step], 0);
    const steps = path.filter((step) => {
        const isProbe = build.phase(step) === "configure";
        return wall[step] >= total * (isProbe ? NOTABLE_PROBE_SHARE : NOTABLE_STEP_SHARE);
    });
    if (steps.length > 0) return steps;
    const longest = path.toSorted((a, b) => wall[b] - wall[a]).slice(0, LONGEST_STEPS);
    return longest.sort((a, b) => a - b);
}

/**
 * From any other invocation it goes on by time, since indices are in order of start.
 * @param {Focus} focus
 * @param {1 | -1} direction
 */
function followCriticalPath(focus, direction) {
    const [steps, from] = [notableSteps(focus.build), focus.selected];
    const step =
        direction > 0
            ? steps.find((each) => each > from)
            : steps.findLast((each) => each < from || from < 0);
    if (step !== undefined) focus.state.set(fieldsToShow(focus, step), "step");
}

/**
 * "Step 3 of 14", between buttons for the other steps. Nothing for an invocation that is no step.
 * @param {Focus} focus
 */
function criticalStepper(focus) {
    const steps = notableSteps(focus.build);
    const place = steps.indexOf(focus.selected);
    if (place < 0) return [];
    /** @type {(direction: 1 | -1, name: string, sign: string) => HTMLElement} */
    const stepButton = (direction, name, sign) => {
        const attributes = { "class": "control", "aria-label": name, "data-id": name };
        const control = button(attributes, () => followCriticalPath(focus, direction), sign);
        control.disabled = steps[place + direction] === undefined;
        return control;
    };
    const skipped = focus.build.facts.critical_path.length - steps.length;
    const remark = skipped > 0 ? `, leaving out ${formatCount(skipped)} short ones` : "";
    return [
        element(
            "p",
            { class: "stepper" },
            stepButton(-1, "Previous step", "‹"),
            stepButton(1, "Next step", "›"),
            `Critical path: step ${place + 1} of ${steps.length}${remark}`
        ),
    ];
}

/**
 * The selected invocation is drawn towards the middle, so that it never leaves the view.
 * @param {Focus} focus
 * @param {number} factor
 */
function zoomOnSelection({ view, build, selected }, factor) {
    const [start, end] = [build.start[selected], build.end[selected]];
    const [first, last] = [Math.max(start, view.from), Math.min(end, view.from + view.span)];
    const span = view.within(0, view.span / factor)[1];
    if (first <= last) view.show((first + last - span) / 2, span);
    else view.zoom(factor);
}

/**
 * @param {Focus} focus
 * @returns {Map<string, () => void>}
 */
function keyActions(focus) {
    const { view, state } = focus;
    return new Map([
        ["ArrowLeft", () => view.pan(-PAN_STEP)],
        ["ArrowRight", () => view.pan(PAN_STEP)],
        ["+", () => zoomOnSelection(focus, ZOOM_STEP)],
        ["=", () => zoomOnSelection(focus, ZOOM_STEP)],
        ["-", () => zoomOnSelection(focus, 1 / ZOOM_STEP)],
        ["0", () => state.set({ from: 0, to: 0 })],
        ["n", () => followCriticalPath(focus, 1)],
        ["p", () => followCriticalPath(focus, -1)],
        ["Escape", () => state.set(NO_SELECTION)],
    ]);
}

/**
 * @param {HTMLElement} target
 * @param {() => Focus} focusOf the build that the keys are for
 */
function connectKeys(target, focusOf) {
    target.addEventListener("keydown", (event) => {
        const action = keyActions(focusOf()).get(event.key);
        if (event.ctrlKey || event.metaKey || event.altKey || action === undefined) return;
        event.preventDefault();
        action();
    });
}
