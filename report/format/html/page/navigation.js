/* Moves around a timeline by pointer, wheel, button and key. */
/* exported connectNavigation */

const ZOOM_STEP = 1.6;
const PAN_STEP = 0.15;
/** A press that moves less than this is a click. */
const DRAG_PX = 4;
/** How near the pointer must come to a bar that is too thin to hit. */
const SLACK_PX = 2;

/**
 * Where an event happened: across the view from 0 to 1, in time, and on which invocation.
 * @param {Timeline} timeline
 * @param {MouseEvent} event
 */
function locate({ rows, view }, event) {
    const { left, width } = rows[0].canvas.getBoundingClientRect();
    const across = (event.clientX - left) / width;
    const time = view.from + across * view.span;
    let invocation = -1;
    for (const { track, canvas } of rows) {
        const y = event.clientY - canvas.getBoundingClientRect().top;
        if (track.invocationAt && across >= 0 && y >= 0 && y < track.height) {
            invocation = track.invocationAt(time, (SLACK_PX / width) * view.span, y);
        }
    }
    return { across, time, invocation };
}

/**
 * @param {Timeline} timeline
 * @param {MouseEvent | null} event
 */
function showPointer(timeline, event) {
    const [cursor, tip] = [pick(timeline.root, ".cursor"), pick(timeline.root, ".tip")];
    const { across, time, invocation } = event
        ? locate(timeline, event)
        : { across: -1, time: 0, invocation: -1 };
    cursor.hidden = across < 0 || across > 1;
    tip.hidden = invocation < 0;
    timeline.showReadings(cursor.hidden ? null : time);
    if (event === null) return;
    cursor.style.left = `${event.clientX - timeline.plot.getBoundingClientRect().left}px`;
    if (invocation < 0) return;
    tip.replaceChildren(...invocationSummary(timeline.build, timeline.focus, invocation));
    const room = document.documentElement.clientWidth - tip.offsetWidth - 8;
    tip.style.left = `${Math.max(Math.min(event.clientX + 14, room), 0)}px`;
    tip.style.top = `${event.clientY + 18}px`;
}

/**
 * Dragging pans. With Shift, or on the axis, it marks a stretch to zoom to.
 * @param {Timeline} timeline
 */
function connectPointer(timeline) {
    const { plot, view, focus, build } = timeline;
    const brush = pick(plot, ".brush");
    /** @type {{x: number, time: number, marking: boolean, moved: boolean} | null} */
    let press = null;
    const release = () => {
        press = null;
        brush.hidden = true;
    };
    plot.addEventListener("pointerdown", (event) => {
        if (event.button !== 0 || !(event.target instanceof HTMLCanvasElement)) return;
        const marking = event.shiftKey || event.target === timeline.rows[0].canvas;
        press = { x: event.clientX, time: locate(timeline, event).time, marking, moved: false };
        plot.setPointerCapture(event.pointerId);
    });
    plot.addEventListener("pointermove", (event) => {
        if (press && (press.moved || Math.abs(event.clientX - press.x) >= DRAG_PX)) {
            press.moved = true;
            brush.hidden = !press.marking;
            const left = Math.min(press.x, event.clientX) - plot.getBoundingClientRect().left;
            brush.style.left = `${left}px`;
            brush.style.width = `${Math.abs(event.clientX - press.x)}px`;
            if (!press.marking) view.pan((press.time - locate(timeline, event).time) / view.span);
        }
        showPointer(timeline, event);
    });
    plot.addEventListener("pointerup", (event) => {
        const { time, invocation } = locate(timeline, event);
        if (press && !press.moved) focus.select(invocation);
        else if (press && press.marking)
            view.frame(Math.min(time, press.time), Math.max(time, press.time), 0);
        release();
    });
    plot.addEventListener("pointercancel", release);
    plot.addEventListener("pointerleave", () => showPointer(timeline, null));
    plot.addEventListener("dblclick", (event) => {
        const { invocation, across } = locate(timeline, event);
        if (across < 0) return;
        if (invocation >= 0) view.frame(build.start[invocation], build.end[invocation], 0.25);
        else view.zoom(ZOOM_STEP ** 2, across);
    });
}

/**
 * A plain turn of the wheel is left to scroll the page. A pinch arrives as Ctrl and the wheel.
 * @param {Timeline} timeline
 */
function connectWheel(timeline) {
    const { plot, view } = timeline;
    const turn = (/** @type {WheelEvent} */ event) => {
        if (event.ctrlKey || event.metaKey) {
            const notches = Math.max(-1, Math.min(1, -event.deltaY / 50));
            view.zoom(ZOOM_STEP ** notches, locate(timeline, event).across);
        } else if (event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY)) {
            view.pan((event.deltaX || event.deltaY) / plot.clientWidth);
        } else {
            return;
        }
        event.preventDefault();
        showPointer(timeline, event);
    };
    plot.addEventListener("wheel", turn, { passive: false });
}

/** @param {Timeline} timeline */
function connectKeys({ root, plot, view, focus, build }) {
    /** @param {number} step */
    const followCriticalPath = (step) => {
        const path = build.facts.critical_path;
        const place = path.indexOf(focus.invocation);
        const invocation = path[place >= 0 ? place + step : step > 0 ? 0 : path.length - 1];
        if (invocation === undefined) return;
        focus.select(invocation);
        view.show((build.start[invocation] + build.end[invocation] - view.span) / 2, view.span);
    };
    /** @type {Record<string, () => void>} */
    const actions = {
        "ArrowLeft": () => view.pan(-PAN_STEP),
        "ArrowRight": () => view.pan(PAN_STEP),
        "+": () => view.zoom(ZOOM_STEP),
        "=": () => view.zoom(ZOOM_STEP),
        "-": () => view.zoom(1 / ZOOM_STEP),
        "0": () => view.reset(),
        "n": () => followCriticalPath(1),
        "p": () => followCriticalPath(-1),
        "Escape": () => focus.select(-1),
    };
    plot.addEventListener("keydown", (event) => {
        if (event.ctrlKey || event.metaKey || event.altKey || !(event.key in actions)) return;
        event.preventDefault();
        actions[event.key]();
    });
    for (const control of root.querySelectorAll("[data-key]")) {
        control.addEventListener("click", actions[control.getAttribute("data-key") || ""]);
    }
}

/** @param {Timeline} timeline */
function connectNavigation(timeline) {
    const { root, build, focus } = timeline;
    connectPointer(timeline);
    connectWheel(timeline);
    connectKeys(timeline);
    const choice = /** @type {HTMLSelectElement} */ (pick(root, "select"));
    choice.value = focus.byPhase ? "phase" : "stage";
    choice.addEventListener("change", () => focus.colourByPhase(choice.value === "phase"));
    focus.addEventListener("select", () => {
        pick(root, ".selected").replaceChildren(
            ...(focus.invocation < 0 ? [] : [invocationDetails(build, focus, focus.invocation)])
        );
    });
}
