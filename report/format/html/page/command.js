/* An invocation's command, ready to be copied, with what is missing from it. */
/* exported commandBlock */

/** As recording/write/secrets/ leaves it. */
const SECRET_MASK = "***";

/**
 * Words quoted so that the line can be pasted into bash.
 * @param {string[]} words
 */
function formatCommand(words) {
    const quote = (/** @type {string} */ word) => {
        if (/^[\w@%+=:,./-]+$/.test(word)) return word;
        if (printable(word) === word) return `'${word.replace(/'/g, "'\\''")}'`;
        return `$'${printable(word.replace(/['\\]/g, "\\$&"))}'`;
    };
    return words.map(quote).join(" ");
}

/**
 * Only a page from a file or from HTTPS may use the clipboard, and CI servers often have neither.
 * @param {HTMLElement} source
 */
async function copyText(source) {
    try {
        await navigator.clipboard.writeText(source.textContent);
        return true;
    } catch {
        getSelection()?.selectAllChildren(source);
        return document.execCommand("copy");
    }
}

/**
 * @param {Build} build
 * @param {number} invocation
 * @param {Details | null} details
 * @returns {HTMLElement[]}
 */
function commandBlock(build, invocation, details) {
    const command = build.command(invocation);
    const note = (/** @type {string} */ text) => element("p", { class: "hint" }, text);
    if (command === null) return [note("To stay small, this page leaves out its command.")];
    const { directory, words } = command;
    if (words.length === 0) return [note("Its command was not recorded.")];
    const change = directory && `${formatCommand(["cd", directory])} &&\n`;
    const text = element(
        "pre",
        { tabindex: 0 },
        element("span", { class: "quiet" }, change),
        formatCommand(words)
    );
    const copier = button(
        { class: "control copy" },
        async () => (copier.textContent = (await copyText(text)) ? "Copied" : "Press Ctrl+C"),
        "Copy"
    );
    const caveats = [
        details?.figures.truncated && "It is cut short: its end was too long to record.",
        words.some((word) => word.includes(SECRET_MASK)) &&
            `Each ${SECRET_MASK} stands for a secret that was not recorded.`,
        words.some((word) => word.startsWith("@")) && "It reads arguments from a file (@).",
        directory === "" && "Its directory was not recorded.",
        "The environment is not included.",
    ];
    return [
        element("h4", {}, "Command", copier),
        text,
        note(caveats.filter((caveat) => typeof caveat === "string").join(" ")),
    ];
}
