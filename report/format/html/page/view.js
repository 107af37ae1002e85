/* The stretch of time that is on screen. */
/* exported View, firstAfter */

/** Times are kept to the microsecond, so a closer look would show nothing more. */
const NARROWEST_VIEW_S = 1e-4;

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

/** Sends "change" whenever it moves. */
class View extends EventTarget {
    /** @param {number} wall seconds */
    constructor(wall) {
        super();
        this.wall = Math.max(wall, NARROWEST_VIEW_S);
        this.from = 0;
        this.span = this.wall;
    }

    /**
     * @param {number} from
     * @param {number} span
     */
    show(from, span) {
        this.span = Math.min(Math.max(span, NARROWEST_VIEW_S), this.wall);
        this.from = Math.min(Math.max(from, 0), this.wall - this.span);
        this.dispatchEvent(new Event("change"));
    }

    reset() {
        this.show(0, this.wall);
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

    /**
     * Shows a stretch of time with a margin on each side.
     * @param {number} start
     * @param {number} end
     */
    frame(start, end, margin = 0.05) {
        this.show(start - margin * (end - start), (end - start) * (1 + 2 * margin));
    }
}
