/* Points at, selects, drags and pinches a timeline. */
/* exported connectPointer, SLACK_PX */

/** A press that moves less than this is a click. */
const DRAG_PX = 4;
/** How near the pointer must come to a bar that is too thin to hit. */
const SLACK_PX = 2;

/**
 * Where an event happened: across the view from 0 to 1, in time, and on which invocation.
 * @param {Timeline} timeline
 * @param {{clientX: number, clientY: number}} event
 */
function locate({ rows, focus: { view } }, event) {
    const { left, width } = rows[0].canvas.getBoundingClientRect();
    const across = (event.clientX - left) / width;
    const time = view.from + across * view.span;
    let invocation = -1;
    for (const { track, canvas } of rows) {
        const { top, bottom } = canvas.getBoundingClientRect();
        if (track.invocationAt && across >= 0 && event.clientY >= top && event.clientY < bottom) {
            const slack = (SLACK_PX / width) * view.span;
            invocation = track.invocationAt(time, slack, event.clientY - top);
        }
    }
    return { across, time, invocation };
}

/**
 * @param {Timeline} timeline
 * @param {MouseEvent | null} event
 */
function showPointer(timeline, event) {
    const [cursor, tip] = [pick(timeline.plot, ".cursor"), pick(document, ".tip")];
    const { across, time, invocation } = event
        ? locate(timeline, event)
        : { across: -1, time: 0, invocation: -1 };
    cursor.hidden = across < 0 || across > 1;
    tip.hidden = invocation < 0 || (event instanceof PointerEvent && event.pointerType === "touch");
    timeline.showReadings(cursor.hidden ? null : time);
    if (event === null) return;
    cursor.style.left = `${event.clientX - timeline.plot.getBoundingClientRect().left}px`;
    if (tip.hidden) return;
    tip.replaceChildren(...invocationSummary(timeline.focus, invocation));
    const { clientWidth, clientHeight } = document.documentElement;
    const room = clientWidth - tip.offsetWidth - 8;
    const fitsBelow = event.clientY + 18 + tip.offsetHeight < clientHeight;
    tip.style.left = `${Math.max(Math.min(event.clientX + 14, room), 0)}px`;
    tip.style.top = `${event.clientY + (fitsBelow ? 18 : -8 - tip.offsetHeight)}px`;
}

/**
 * One pointer pans or, with Shift or on the axis, marks a stretch to zoom to. Two pinch.
 * @param {Timeline} timeline
 * @returns {() => boolean} whether the last press was more than a click
 */
function connectDragging(timeline) {
    const { plot, rows } = timeline;
    const { view, state } = timeline.focus;
    const brush = pick(plot, ".brush");
    /** @type {Map<number, {x: number, time: number, across: number}>} `time` stays under it */
    const presses = new Map();
    let [marking, moved] = [false, false];
    plot.addEventListener("pointerdown", (event) => {
        if (event.button !== 0 || !(event.target instanceof HTMLCanvasElement)) return;
        presses.set(event.pointerId, { x: event.clientX, ...locate(timeline, event) });
        moved = presses.size > 1;
        marking = !moved && (event.shiftKey || event.target === rows[0].canvas);
        plot.setPointerCapture(event.pointerId);
        showPointer(timeline, event);
    });
    plot.addEventListener("pointermove", (event) => {
        const press = presses.get(event.pointerId);
        if (press && (moved ||= Math.abs(event.clientX - press.x) >= DRAG_PX)) {
            press.across = locate(timeline, event).across;
            const [first, second = first] = presses.values();
            const pinched = (second.time - first.time) / (second.across - first.across);
            const span = pinched > 0 && Number.isFinite(pinched) ? pinched : view.span;
            if (!marking) view.show(first.time - first.across * span, span);
            const left = Math.min(press.x, event.clientX) - plot.getBoundingClientRect().left;
            brush.hidden = !marking;
            brush.style.left = `${left}px`;
            brush.style.width = `${Math.abs(event.clientX - press.x)}px`;
        }
        showPointer(timeline, event);
    });
    const release = (/** @type {PointerEvent} */ event) => {
        const [press, { time }] = [presses.get(event.pointerId), locate(timeline, event)];
        if (press && marking && moved && event.type === "pointerup") {
            state.set(view.framing(Math.min(time, press.time), Math.max(time, press.time)));
        }
        presses.delete(event.pointerId);
        brush.hidden = true;
    };
    plot.addEventListener("pointerup", release);
    plot.addEventListener("pointercancel", release);
    return () => moved;
}

/**
 * A plain turn of the wheel is left to scroll the page. A touchpad's pinch is Ctrl and the wheel.
 * @param {Timeline} timeline
 */
function connectWheel(timeline) {
    const { plot, focus } = timeline;
    const turn = (/** @type {WheelEvent} */ event) => {
        if (event.ctrlKey || event.metaKey) {
            const notches = Math.max(-1, Math.min(1, -event.deltaY / 50));
            focus.view.zoom(ZOOM_STEP ** notches, locate(timeline, event).across);
        } else if (event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY)) {
            focus.view.pan((event.deltaX || event.deltaY) / plot.clientWidth);
        } else {
            return;
        }
        event.preventDefault();
        showPointer(timeline, event);
    };
    plot.addEventListener("wheel", turn, { passive: false });
}

/** @param {Timeline} timeline */
function connectPointer(timeline) {
    const { plot, focus } = timeline;
    const { state, view, build } = focus;
    const wasDragged = connectDragging(timeline);
    const isOnButton = (/** @type {Event} */ event) => event.target instanceof HTMLButtonElement;
    connectWheel(timeline);
    // The details take room from the plot, so a second click may be over another invocation.
    plot.addEventListener("click", (event) => {
        if (isOnButton(event) || wasDragged() || event.detail > 1) return;
        const { invocation } = locate(timeline, event);
        state.set(invocation < 0 ? NO_SELECTION : { job: invocation, side: focus.side });
        pick(document, ".tip").hidden = true;
        keepClearOfDetails(event.clientY);
    });
    plot.addEventListener("dblclick", (event) => {
        const [{ selected }, { across }] = [focus, locate(timeline, event)];
        if (isOnButton(event) || across < 0) return;
        if (selected < 0) view.zoom(ZOOM_STEP ** 2, across);
        else state.set(view.framing(build.start[selected], build.end[selected], CLOSE_MARGIN));
    });
    // A finger leaves as soon as it is lifted, and could not see the readings before.
    plot.addEventListener("pointerleave", ({ pointerType }) => {
        if (pointerType !== "touch") showPointer(timeline, null);
    });
}
