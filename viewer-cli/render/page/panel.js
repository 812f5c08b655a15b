// Says what a span is: briefly for the tooltip, and in full for the panel.
/* global make, link, linkNames, labelOf, placeOf, stackOf, findOperation, formatDuration, formatMoment */
/* exported describeBriefly, describeInFull */
"use strict";

/**
 * @param {Trace} trace
 * @param {Span} span
 * @returns {string[]}
 */
function describeBriefly(trace, span) {
    const {track, index} = span;
    const label = labelOf(trace, span);
    const place = placeOf(trace, span);
    return [
        track.kind === "idle" ? `idle: ${label.name}` : label.name,
        `${trace.tracks.includes(track) ? "" : "predicted: "}` +
            `${formatDuration(track.ends[index] - track.starts[index])} from ${formatMoment(track.starts[index])}`,
        label.detail,
        place ? place.site : "",
    ].filter(Boolean);
}

/**
 * @param {string} label
 * @param {(Node | string)[]} children
 * @returns {HTMLElement}
 */
function fact(label, ...children) {
    return make("p", "", make("b", "faint", `${label}: `), ...children);
}

/**
 * @param {Trace} trace
 * @param {string} className
 * @param {string} markup As a text command wrote it.
 * @returns {HTMLElement}
 */
function quote(trace, className, markup) {
    const made = make("div", className);
    made.innerHTML = markup;
    linkNames(trace, made);
    return made;
}

/**
 * @param {Trace} trace
 * @param {Span} span
 * @returns {HTMLElement}
 */
function nameOperation(trace, span) {
    const id = span.track.ids[span.index];
    return link({op: String(id)}, `${labelOf(trace, span).name} (op ${id})`);
}

/**
 * @param {Trace} trace
 * @param {?Place} place
 * @returns {HTMLElement[]}
 */
function describePlace(trace, place) {
    if (!place || !(place.site || place.frame !== null)) {
        return [];
    }
    const stack = stackOf(trace, place);
    /** @type {(frame: StackFrame) => HTMLElement} */
    const lineOf = ({text, shapes, own}) =>
        make("p", own ? "under" : "under faint", link({find: text}, text), shapes && ` on ${shapes}`);
    const own = stack.filter((frame) => frame.own);
    const line = fact("line", link({find: place.site}, place.site), " ", make("code", "", place.source));
    return [
        ...(place.site ? [line] : []),
        ...(own.length > 1 ? [fact("stack"), ...own.map(lineOf)] : []),
        ...(stack.length > own.length
            ? [make("details", "", make("summary", "faint", `all ${stack.length} frames`), ...stack.map(lineOf))]
            : []),
    ];
}

/**
 * @param {Trace} trace
 * @param {Span} span An operation as it was recorded.
 * @returns {HTMLElement[]}
 */
function describeWait(trace, {track, index}) {
    const id = track.ids[index];
    const blocker = track.blockers[index] === id ? null : findOperation(trace.tracks, track.blockers[index]);
    const held = blocker ? [fact("blocker", nameOperation(trace, blocker))] : [];
    if (trace.whys[id]) {
        return [...held, quote(trace, "why", trace.whys[id])];
    }
    const cause = trace.labels.idle[track.causes[index]];
    const length = track.waits[index] < 0 ? "" : ` ${formatDuration(track.waits[index])}`;
    return [
        ...held,
        ...(cause.name ? [fact(cause.name, `it waited${length}, because ${cause.detail}`)] : []),
        ...(track.carries[index] ? [fact("data", "this wait carries data")] : []),
        fact("more", `ktrace why ${trace.path} ${id}`),
    ];
}

/**
 * @param {Label} label
 * @returns {HTMLElement[]} Its row in the table of kernels or copies.
 */
function describeAllAlike(label) {
    const row = document.getElementById(String(label.row));
    if (!(row instanceof HTMLTableRowElement)) {
        return [];
    }
    const headings = [.../** @type {HTMLTableElement} */ (row.closest("table")).rows[0].cells];
    const figures = headings.flatMap((heading, column) => {
        const name = String(heading.textContent).trim();
        return ["total", "share", "count", "mean", "max", "speed"].includes(name)
            ? [`${name} ${String(row.cells[column].textContent).trim()}`] : [];
    });
    return [fact("all like it", link({row: row.id}, figures.join(", ")))];
}

/**
 * @param {Trace} trace
 * @param {Span} span
 * @returns {HTMLElement[]}
 */
function describeOperation(trace, span) {
    const {track, index} = span;
    const label = labelOf(trace, span);
    const regions = (trace.touches[track.touches[index]] || []).map((region) => trace.regions[region]);
    const buffers = make("div", "", ...regions.map((text) => make("p", "under", text)));
    linkNames(trace, buffers);
    return [
        fact(`op ${track.ids[index]}`, [track.name, track.group].filter(Boolean).join(" of ")),
        ...(label.occupancy ? [fact("occupancy", label.occupancy)] : []),
        ...(track.bytes[index] ? [fact("size", `${track.bytes[index].toLocaleString("en")} bytes`)] : []),
        ...describePlace(trace, placeOf(trace, span)),
        ...describeWait(trace, span),
        ...(regions.length ? [fact("buffers"), buffers] : []),
        ...describeAllAlike(label),
    ];
}

/**
 * @param {Trace} trace
 * @param {Span} piece
 * @returns {HTMLElement[]} The causes of the gap that it is a piece of, unless it is all of that.
 */
function describeWholeGap(trace, {track, index}) {
    const first = track.enders.indexOf(track.enders[index]);
    const last = track.enders.lastIndexOf(track.enders[index]);
    /** @type {Map<string, number>} */
    const causes = new Map();
    for (let at = first; at <= last; at++) {
        const {name} = labelOf(trace, {track, index: at});
        causes.set(name, (causes.get(name) || 0) + track.ends[at] - track.starts[at]);
    }
    const parts = [...causes].sort((a, b) => b[1] - a[1]).map(([name, ns]) => `${name} ${formatDuration(ns)}`);
    return first === last ? []
        : [fact("the whole gap", `${formatDuration(track.ends[last] - track.starts[first])}: ${parts.join(", ")}`)];
}

/**
 * The wait of the operation that ended a gap explains only the pieces that have the same cause.
 * @param {Trace} trace
 * @param {Span} piece
 * @returns {HTMLElement[]}
 */
function describeGap(trace, piece) {
    const id = piece.track.enders[piece.index];
    const next = /** @type {Span} */ (findOperation(trace.tracks, id));
    const places = trace.gaps[id] && trace.gaps[id][labelOf(trace, piece).name];
    return [
        ...(places ? [quote(trace, "places", places)] : []),
        ...describeWholeGap(trace, piece),
        fact("ended by", nameOperation(trace, next)),
        ...(next.track.causes[next.index] === piece.track.labels[piece.index] ? describeWait(trace, next)
            : trace.gaps[id] ? [] : [fact("more", `ktrace why ${trace.path} ${id}`)]),
    ];
}

/**
 * @param {Trace} trace
 * @param {Span} span
 * @returns {HTMLElement[]}
 */
function describeInFull(trace, span) {
    const [name, time] = describeBriefly(trace, span);
    const {kind, ids} = span.track;
    const detail = labelOf(trace, span).detail;
    const head = [make("h3", "", name), make("p", "", time), ...(detail ? [make("p", "", detail)] : [])];
    if (!trace.tracks.includes(span.track)) {
        const recorded = findOperation(trace.tracks, ids[span.index]);
        return recorded ? [...head, fact("as recorded", nameOperation(trace, recorded))] : head;
    }
    return head.concat(kind === "stream" ? describeOperation(trace, span)
        : kind === "idle" ? describeGap(trace, span) : describePlace(trace, placeOf(trace, span)));
}
