/* Makes a build's own text fit to be read. */
/* exported printable, sentence */

/**
 * Spells out control characters, and those that would hide or reorder the text around them.
 * @param {string} text
 */
function printable(text) {
    return text.replace(/[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu, (character) => {
        const code = character.codePointAt(0) || 0;
        const [letter, digits] = code < 0x80 ? ["x", 2] : code > 0xffff ? ["U", 8] : ["u", 4];
        return character === "\n" ? "\\n" : `\\${letter}${code.toString(16).padStart(digits, "0")}`;
    });
}

/**
 * A phrase from the report as a sentence. Its first word may be a name, so it keeps its case.
 * @param {string} phrase
 */
function sentence(phrase) {
    return `${printable(phrase)}.`;
}
