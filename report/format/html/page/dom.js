/* Builds elements. Text always goes in as a text node, so a file's name can never become markup. */
/* exported element, svgElement, pick, button, moreButton, swatch, meter, fromTemplate, refill,
   termList, prose */

/**
 * @template {Element} T
 * @param {T} node
 * @param {Attributes} attributes
 * @param {(Node | string)[]} children
 */
function fill(node, attributes, children) {
    for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, String(value));
    node.append(...children);
    return node;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} attributes
 * @param {(Node | string)[]} children
 */
function element(tag, attributes = {}, ...children) {
    return fill(document.createElement(tag), attributes, children);
}

/**
 * @param {Element} parent
 * @param {string} tag
 * @param {Attributes} attributes
 * @param {(Node | string)[]} children
 */
function svgElement(parent, tag, attributes, ...children) {
    const node = document.createElementNS(parent.namespaceURI, tag);
    return parent.appendChild(fill(node, attributes, children));
}

/**
 * @param {ParentNode} root
 * @param {string} selector
 */
function pick(root, selector) {
    const found = root.querySelector(selector);
    if (found === null) throw new Error(`the page has no ${selector}`);
    return /** @type {HTMLElement} */ (found);
}

/**
 * @param {Attributes} attributes
 * @param {() => void} action
 * @param {(Node | string)[]} children
 */
function button(attributes, action, ...children) {
    const node = element("button", { type: "button", ...attributes }, ...children);
    node.addEventListener("click", action);
    return node;
}

/**
 * Ends a list that has been cut short.
 * @param {number} count of the items that are left out
 * @param {() => void} action
 * @param {Attributes} attributes
 */
function moreButton(count, action, attributes = {}) {
    return button({ class: "quiet", ...attributes }, action, `${formatCount(count)} more…`);
}

/** @param {string} colour the name of a colour in the style sheet */
function swatch(colour) {
    const node = element("span", { class: "swatch" });
    node.style.background = `var(--${colour})`;
    return node;
}

/**
 * @param {number} share from 0 to 1
 * @param {string} colour
 */
function meter(share, colour) {
    const bar = swatch(colour);
    bar.style.width = `${Math.min(share, 1) * 100}%`;
    return element("span", { class: "meter" }, bar);
}

/** @param {string} name */
function fromTemplate(name) {
    const { content } = /** @type {HTMLTemplateElement} */ (pick(document, `template#${name}`));
    return /** @type {HTMLElement} */ (pick(content, "*").cloneNode(true));
}

/**
 * Replaces an element's children without losing the keyboard's place. That goes to the child with
 * the same `data-id`, or else to the element itself.
 * @param {HTMLElement} parent
 * @param {(Node | string)[]} children
 */
function refill(parent, children) {
    const active = parent.contains(document.activeElement) ? document.activeElement : null;
    parent.replaceChildren(...children);
    if (active === null) return;
    const id = CSS.escape(active.getAttribute("data-id") ?? "");
    const same = parent.querySelector(`[data-id="${id}"]:enabled`);
    if (same === null) parent.tabIndex = -1;
    /** @type {HTMLElement} */ (same ?? parent).focus({ preventScroll: true });
}

/**
 * A sentence of ours, with its commands as code, by the rule of write_prose in document.c.
 * @param {string} text
 */
function prose(text) {
    if (!/^(?:[^`]|(?<![^ ])`[^` ][^`]*`(?![^ .,;:]))*$/.test(text)) return [text];
    return text.split("`").map((part, i) => (i % 2 === 1 ? element("code", {}, part) : part));
}

/**
 * Explains our own words. A bound comes with its colour.
 * @param {Facts} facts
 * @param {string[]} terms
 */
function termList(facts, terms) {
    return terms.map((term) => {
        const colour = facts.bounds.includes(term) ? [swatch(term)] : [];
        return element("span", {}, ...colour, element("dfn", {}, term), `: ${facts.terms[term]}. `);
    });
}
