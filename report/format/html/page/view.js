/* The stretch of time that is on screen. */
/* exported View, firstAfter, CLOSE_MARGIN */

/** Times are kept to the microsecond, so a closer look would show nothing more. */
const NARROWEST_VIEW_S = 1e-4;
/** Each side of a stretch that is to fill the view, as a share of its length. */
const CLOSE_MARGIN = 0.25;

/**
 * The index of the first of the sorted `times` that is later than `time`.
 * @param {ArrayLike<number>} times
 * @param {number} time
 */
function firstAfter(times, time, low = 0) {
    let high = times.length;
    while (low < high) {
        const middle = (low + high) >>> 1;
        if (times[middle] > time) high = middle;
        else low = middle + 1;
    }
    return low;
}

/** Reads and moves the state's `from` and `to`. */
class View {
    /**
     * @param {State} state
     * @param {number} wall seconds
     */
    constructor(state, wall) {
        this.state = state;
        this.wall = Math.max(wall, NARROWEST_VIEW_S);
        this.from = 0;
        this.span = this.wall;
        state.watch(["from", "to"], () => {
            const { from, to } = state.now;
            [this.from, this.span] = this.within(from, to > from ? to - from : this.wall);
        });
    }

    /**
     * @param {number} from
     * @param {number} span
     */
    within(from, span) {
        const length = Math.min(Math.max(span, NARROWEST_VIEW_S), this.wall);
        return [Math.min(Math.max(from, 0), this.wall - length), length];
    }

    /**
     * The fields of the state that show a stretch of time, with a margin on each side.
     * @param {number} start
     * @param {number} end
     * @param {number} margin as a share of its length
     */
    framing(start, end, margin = 0) {
        const length = Math.max(end - start, NARROWEST_VIEW_S / (1 + 2 * margin));
        const [from, span] = this.within(start - margin * length, length * (1 + 2 * margin));
        const round = (/** @type {number} */ time) => Number(time.toFixed(6));
        return span < this.wall
            ? { from: round(from), to: round(from + span) }
            : { from: 0, to: 0 };
    }

    /**
     * @param {number} from
     * @param {number} span
     */
    show(from, span) {
        this.state.set(this.framing(from, from + span), "move");
    }

    /** @param {number} screens */
    pan(screens) {
        this.show(this.from + screens * this.span, this.span);
    }

    /**
     * @param {number} factor above 1 to look closer
     * @param {number} anchor the point that stays still, from 0 at the left to 1 at the right
     */
    zoom(factor, anchor = 0.5) {
        const span = Math.max(this.span / factor, NARROWEST_VIEW_S);
        this.show(this.from + anchor * (this.span - span), span);
    }
}
