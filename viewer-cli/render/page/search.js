// Finds spans by name, by line of code, or by where they count: in a table, a flame graph or a GPU's bar.
/* global firstEndingAfter */
/* exported matcherOfText, matcherOfRow, matcherOfLines, matcherOfPart, countMatches, nextSpan */
"use strict";

/** @typedef {(track: Track, index: number) => boolean} Matcher */

/**
 * A text that ends in a digit ends a number, so that train.py:3 is not train.py:35.
 * @param {Trace} trace
 * @param {string} text
 * @returns {Matcher}
 */
function matcherOfText(trace, text) {
    const pattern = new RegExp(text.replace(/[^\w\s]/g, "\\$&") + (/:\d+$/.test(text) ? "(?!\\d)" : ""), "i");
    const frames = new Uint8Array(trace.frames.length);
    trace.frames.forEach((frame, at) => {
        frames[at] = Number(pattern.test(frame.text) || (frame.parent !== null && frames[frame.parent]));
    });
    const places = trace.places.map(({site, source, frame}) =>
        pattern.test(site) || pattern.test(source) || (frame !== null && frames[frame] > 0));
    const labels = Object.fromEntries(Object.entries(trace.labels).map(([kind, all]) =>
        [kind, all.map(({name, place}) => pattern.test(name) || (place !== undefined && places[place]))]));
    return (track, index) =>
        labels[track.kind][track.labels[index]] || (track.kind === "stream" && places[track.places[index]]);
}

/**
 * @param {Trace} trace
 * @param {string} row A row's id, or "data" for the waits that carry data.
 * @returns {Matcher}
 */
function matcherOfRow(trace, row) {
    const labels = trace.labels.stream.map((label) => label.row === row);
    return (track, index) =>
        track.kind === "stream" && (row === "data" ? track.carries[index] > 0 : labels[track.labels[index]]);
}

/**
 * @param {number[]} lines Of the folded stacks.
 * @returns {Matcher} The operations, or the idle time, that they add up.
 */
function matcherOfLines(lines) {
    const wanted = new Set(lines);
    return (track, index) => track.kind === "idle"
        ? track.lines.subarray(track.firstLines[index], track.firstLines[index + 1]).some((line) => wanted.has(line))
        : track.kind === "stream" && wanted.has(track.lines[index]);
}

/**
 * @param {Trace} trace
 * @param {HTMLElement} part Of a GPU's bar. Kernels that have no part of their own count as "other".
 * @returns {Matcher}
 */
function matcherOfPart(trace, part) {
    const bar = /** @type {HTMLElement} */ (part.parentElement);
    const parts = [...bar.querySelectorAll("a")];
    /** @type {(work?: string) => HTMLElement | undefined} */
    const partFor = (work) => parts.find(({dataset}) => !dataset.row && dataset.work === work);
    const labels = trace.labels.stream.map(({row, work}) => part === (
        parts.find(({dataset}) => dataset.row === row) || partFor(work) ||
        (work !== "copy" && work !== "collective" && partFor("other"))));
    const gpu = Number(bar.dataset.gpu);
    const isIdle = part.dataset.work === "idle";
    return (track, index) =>
        track.gpu === gpu && (track.kind === "stream" ? labels[track.labels[index]] : isIdle && track.kind === "idle");
}

/**
 * @param {Track[]} tracks
 * @param {Matcher} matcher
 * @returns {number}
 */
function countMatches(tracks, matcher) {
    let count = 0;
    for (const track of tracks) {
        for (let i = 0; i < track.count; i++) {
            count += Number(matcher(track, i));
        }
    }
    return count;
}

/**
 * The nearest match that starts after the time or, for a direction of -1, before it.
 * @param {Track[]} tracks
 * @param {Matcher} matcher
 * @param {number} time
 * @param {number} direction
 * @returns {?Span}
 */
function nextSpan(tracks, matcher, time, direction) {
    let best = null;
    let least = Infinity;
    for (const track of tracks) {
        const first = Math.min(firstEndingAfter(track, time), track.count - 1);
        for (let index = first; index >= 0 && index < track.count; index += direction) {
            const distance = direction * (track.starts[index] - time);
            if (distance >= least) {
                break;
            }
            if (distance > 0 && matcher(track, index)) {
                best = {track, index};
                least = distance;
            }
        }
    }
    return best;
}
