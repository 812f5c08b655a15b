// Makes elements, and turns what a text names into links to the timeline.
/* exported element, make, link, addressOf, linkNames */
"use strict";

const NAMED = /(\bop \d+|\bktrace why .+ \d+$|`[^`]+`|[\w./<>-]+\.\w+:\d+)/;

/**
 * @param {string} id
 * @returns {HTMLElement}
 */
function element(id) {
    return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * @param {string} tag
 * @param {string} className
 * @param {(Node | string)[]} children
 * @returns {HTMLElement}
 */
function make(tag, className, ...children) {
    const made = document.createElement(tag);
    made.className = className;
    made.append(...children);
    return made;
}

/**
 * @param {Record<string, string>} address
 * @param {Node | string} child
 * @returns {HTMLElement}
 */
function link(address, child) {
    const made = make("a", "", child);
    made.setAttribute("href", `#${new URLSearchParams(address)}`);
    made.draggable = false;
    return made;
}

/**
 * @param {Trace} trace
 * @param {number | string} id
 * @returns {Record<string, string>} That of one of its operations.
 */
function addressOf(trace, id) {
    return {op: String(id), ...(trace.number ? {of: String(trace.number)} : {})};
}

/**
 * @param {Trace} trace
 * @param {string} text One that NAMED matches.
 * @returns {Node}
 */
function linkName(trace, text) {
    if (!text.startsWith("`")) {
        const op = /^(?:op|ktrace why .+) (\d+)$/.exec(text);
        return link(op ? addressOf(trace, op[1]) : {find: text}, text);
    }
    const code = make("code", "", text.slice(1, -1));
    const find = text.slice(1, -1).replace(/\.\.\.$/, "");
    const isDrawn = [trace.labels.stream, trace.labels.ranges].some(
        (labels) => labels.some((label) => label.name.startsWith(find)));
    return isDrawn ? link({find}, code) : code;
}

/**
 * @param {Trace} trace
 * @param {Element} parent
 */
function linkNames(trace, parent) {
    for (const child of [...parent.childNodes]) {
        if (child instanceof Text) {
            child.replaceWith(...child.data.split(NAMED).map((part, at) => at % 2 ? linkName(trace, part) : part));
        } else if (child instanceof Element && !child.matches("a, code")) {
            linkNames(trace, child);
        }
    }
}
