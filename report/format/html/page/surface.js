/* What a track draws on. A wide build puts a bar in most pixels, and a canvas's own calls are too
 * slow for that many, so boxes are written straight into a bitmap. */
/* exported Surface */

/** Canvases take colours by name from the style sheet, and are told when its theme changes. */
class Palette {
    constructor() {
        // Only a colour that is in use is resolved for the theme.
        this.probe = document.body.appendChild(element("span", { hidden: "" }));
        this.font = `12px ${getComputedStyle(document.body).fontFamily}`;
        /** @type {Map<string, {text: string, pixel: number}>} */
        this.colours = new Map();
        window.addEventListener("theme", () => this.colours.clear());
    }

    /**
     * As text, and as a bitmap holds it on a little-endian machine.
     * @param {string} name
     */
    colour(name) {
        let colour = this.colours.get(name);
        if (colour === undefined) {
            this.probe.style.color = `var(--${name}, var(--on-colour))`;
            const text = getComputedStyle(this.probe).color;
            const [red, green, blue] = (text.match(/\d+/g) ?? []).map(Number);
            colour = { text, pixel: red | (green << 8) | (blue << 16) };
            this.colours.set(name, colour);
        }
        return colour;
    }
}

const PALETTE = new Palette();

/** A canvas, measured in CSS pixels, whose width stands for the view. */
class Surface {
    /**
     * @param {HTMLCanvasElement} canvas
     * @param {number} width
     * @param {number} height
     * @param {View} view
     */
    constructor(canvas, width, height, view) {
        this.width = width;
        this.height = height;
        this.view = view;
        this.density = window.devicePixelRatio;
        canvas.width = Math.round(width * this.density);
        canvas.height = Math.round(height * this.density);
        canvas.style.height = `${height}px`;
        this.context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
        this.context.font = PALETTE.font;
        this.context.textBaseline = "middle";
        this.context.imageSmoothingEnabled = false;
        this.image = new ImageData(width, height);
        this.pixels = new Int32Array(this.image.data.buffer);
        const bitmap = element("canvas", { width, height });
        this.bitmap = /** @type {CanvasRenderingContext2D} */ (bitmap.getContext("2d"));
        /** @type {{text: string, x: number, y: number, colour: string}[]} */
        this.labels = [];
    }

    /** @param {number} time */
    x(time) {
        return ((time - this.view.from) / this.view.span) * this.width;
    }

    /** @param {number} x */
    time(x) {
        return this.view.from + (x / this.width) * this.view.span;
    }

    /**
     * Replaces what was there. A box with a side that is NaN is not drawn.
     * @param {string} colour
     * @param {number} opacity
     * @param {number} left
     * @param {number} top
     * @param {number} right
     * @param {number} bottom
     */
    box(colour, opacity, left, top, right, bottom) {
        const { pixels, width } = this;
        const pixel = PALETTE.colour(colour).pixel | ((opacity * 255) << 24);
        const [first, end] = [Math.max(Math.round(left), 0), Math.min(Math.round(right), width)];
        const endRow = Math.min(Math.round(bottom), this.height);
        for (let row = Math.max(Math.round(top), 0); row < endRow; row++) {
            for (let column = first; column < end; column++) pixels[row * width + column] = pixel;
        }
    }

    /**
     * Writes `text` if it fits, or else all but its first word: a file's name says more than its
     * tool.
     * @param {string} text
     * @param {number} left
     * @param {number} right
     * @param {number} y
     * @param {string} background the colour that it must stand out from
     * @returns {number} the width that it took
     */
    label(text, left, right, y, background) {
        // A remark such as "(test)" or "+2 files" is no name.
        const fitting = [
            text,
            text
                .replace(/ [(+].*/, "")
                .replace(/^\S+ (in )?/, "")
                .replace(/.*\//, ""),
        ].find((candidate) => this.context.measureText(candidate).width <= right - left - 8);
        if (fitting === undefined) return 0;
        const colour = PALETTE.colour(`on-${background}`).text;
        this.labels.push({ text: fitting, x: left + 4, y: y + 0.5, colour });
        return this.context.measureText(fitting).width + 8;
    }

    /** Shows what has been drawn, and starts afresh. */
    show() {
        const { context } = this;
        this.bitmap.putImageData(this.image, 0, 0);
        context.setTransform(this.density, 0, 0, this.density, 0, 0);
        context.clearRect(0, 0, this.width, this.height);
        context.drawImage(this.bitmap.canvas, 0, 0);
        for (const { text, x, y, colour } of this.labels.splice(0)) {
            context.fillStyle = colour;
            context.fillText(text, x, y);
        }
        this.pixels.fill(0);
    }
}
