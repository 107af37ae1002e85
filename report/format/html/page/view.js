/* The stretch of time that is on screen, and the canvas of one track. */
/* exported View, Surface, firstAfter */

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

/** A cleared canvas, measured in CSS pixels, whose width stands for the view. */
class Surface {
    /**
     * @param {HTMLCanvasElement} canvas
     * @param {number} width
     * @param {number} height
     * @param {View} view
     * @param {(name: string) => string} colour
     */
    constructor(canvas, width, height, view, colour) {
        const density = window.devicePixelRatio;
        const [columns, rows] = [Math.round(width * density), Math.round(height * density)];
        if (canvas.width !== columns || canvas.height !== rows) {
            Object.assign(canvas, { width: columns, height: rows });
        }
        this.pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
        this.pen.setTransform(density, 0, 0, density, 0, 0);
        this.pen.clearRect(0, 0, width, height);
        this.pen.font = `11px ${colour("font")}`;
        this.pen.textBaseline = "middle";
        this.width = width;
        this.height = height;
        this.view = view;
        this.colour = colour;
    }

    /** @param {number} time */
    x(time) {
        return ((time - this.view.from) / this.view.span) * this.width;
    }

    /** @param {number} x */
    time(x) {
        return this.view.from + (x / this.width) * this.view.span;
    }

    /** @param {string} colour */
    use(colour, opacity = 1) {
        this.pen.fillStyle = this.pen.strokeStyle = this.colour(colour);
        this.pen.globalAlpha = opacity;
        return this.pen;
    }

    /**
     * Writes as much of the end of `text` as fits: a file's name says more than its folder.
     * @param {string} text
     * @param {number} left
     * @param {number} right
     * @param {number} y
     * @param {string} colour
     */
    label(text, left, right, y, colour) {
        const room = right - left - 8;
        const pen = this.use(colour);
        for (const candidate of [text, text.replace(/ .*\//, " "), text.replace(/.*[ /]/, "")]) {
            if (pen.measureText(candidate).width <= room) {
                pen.fillText(candidate, left + 4, y + 0.5);
                return;
            }
        }
    }
}
