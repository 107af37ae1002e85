/* Figures as text, much as the terminal summary writes them. An unknown figure is "-". */
/* exported formatSeconds, formatBytes, formatCount, formatShare, formatTick, formatFigure, ticks */

// ../page.c joins the scripts with this one first, so this applies to them all.
"use strict";

/** @param {number} value */
const twoDigits = (value) => String(value).padStart(2, "0");

/** @param {Figure} seconds */
function formatSeconds(seconds) {
    if (seconds === null) return "-";
    if (seconds === 0) return "0s";
    if (seconds < 0.00095) return `${(seconds * 1000).toFixed(2)}ms`;
    if (seconds < 0.9995) return `${Math.round(seconds * 1000)}ms`;
    if (seconds < 9.95) return `${seconds.toFixed(1)}s`;
    const [whole, minutes] = [Math.round(seconds), Math.round(seconds / 60)];
    if (whole < 60) return `${whole}s`;
    if (whole < 3600) return `${Math.floor(whole / 60)}m${twoDigits(whole % 60)}s`;
    return `${Math.floor(minutes / 60)}h${twoDigits(minutes % 60)}m`;
}

/** @param {Figure} bytes */
function formatBytes(bytes) {
    if (bytes === null) return "-";
    let [value, power] = [bytes, 0];
    for (; value >= 999.5; value /= 1024) power++;
    const digits = power > 0 && value < (power >= 3 ? 100 : 10) ? 1 : 0;
    return `${Number(value.toFixed(digits))} ${power > 0 ? `${"KMGTPE"[power - 1]}i` : ""}B`;
}

/** @param {Figure} count */
function formatCount(count) {
    return count === null ? "-" : String(Math.round(count)).replace(/\B(?=(\d{3})+$)/g, ",");
}

/**
 * @param {string} key whose suffix gives the unit
 * @param {Figure} value
 */
function formatFigure(key, value) {
    if (key.endsWith("_s")) return formatSeconds(value);
    return key.endsWith("_bytes") ? formatBytes(value) : formatCount(value);
}

/** @param {number} share from 0 to 1 */
function formatShare(share) {
    return share > 0 && share < 0.005 ? "<1%" : `${Math.round(share * 100)}%`;
}

/**
 * A time on an axis, with just the digits that tell it from its neighbours.
 * @param {number} seconds
 * @param {number} step
 */
function formatTick(seconds, step) {
    const digits = Math.max(0, Math.ceil(-Math.log10(step) - 1e-9));
    // Rounded before it is split, or 119.9996 would be 1m60.000s.
    const rounded = Number(seconds.toFixed(digits));
    const minutes = Math.floor(rounded / 60);
    const rest = (rounded - minutes * 60).toFixed(digits);
    if (minutes === 0) return `${rest}s`;
    if (step >= 3600) return `${minutes / 60}h`;
    const head = minutes < 60 ? minutes : `${Math.floor(minutes / 60)}h${twoDigits(minutes % 60)}`;
    return step >= 60 ? `${head}m` : `${head}m${rest.padStart(digits ? digits + 3 : 2, "0")}s`;
}

/**
 * At most `most` round times between `from` and `to`.
 * @param {number} from
 * @param {number} to
 * @param {number} most
 */
function ticks(from, to, most) {
    const least = (to - from) / Math.max(most, 1);
    const unit = least > 1800 ? 3600 : least > 30 ? 60 : 1;
    const decade = 10 ** Math.floor(Math.log10(least / unit));
    const steps =
        least / unit > 10 && unit < 3600 ? [15, 30] : [1, 2, 5, 10].map((n) => n * decade);
    const step = unit * (steps.find((size) => size * unit >= least) || Math.max(...steps));
    const times = [];
    for (let n = Math.ceil(from / step); n * step <= to; n++) times.push(n * step);
    return { times, step };
}
