// Says what a span is: briefly for the tooltip, and in full for the panel.
/* global make, link, addressOf, linkNames, labelOf, placeOf, stackOf, findOperation, formatDuration,
   formatMoment */
/* exported describeBriefly, describeInFull */
"use strict";

/**
 * @param {Span} span
 * @returns {string[]}
 */
function describeBriefly(span) {
    const {track, index} = span;
    const label = labelOf(span);
    const place = placeOf(span);
    return [
        track.kind === "idle" ? `idle: ${label.name}` : label.name,
        `${track.home.tracks.includes(track) ? "" : "predicted: "}` +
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
 * @param {Span} span
 * @returns {HTMLElement}
 */
function nameOperation(span) {
    const id = span.track.ids[span.index];
    return link(addressOf(span.track.home, id), `${labelOf(span).name} (op ${id})`);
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
    const held = blocker ? [fact("blocker", nameOperation(blocker))] : [];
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
        const text = String(row.cells[column].textContent).trim();
        return ["total", "share", "count", "mean", "max", "speed", "TFLOP/s", "GB/s", "peak"].includes(name) &&
            text !== "-" ? [`${name} ${text}`] : [];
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
    const label = labelOf(span);
    const regions = (trace.touches[track.touches[index]] || []).map((region) => trace.regions[region]);
    const buffers = make("div", "", ...regions.map((text) => make("p", "under", text)));
    linkNames(trace, buffers);
    return [
        fact(`op ${track.ids[index]}`, [track.name, track.group].filter(Boolean).join(" of ")),
        ...(label.occupancy ? [fact("occupancy", label.occupancy)] : []),
        ...(track.bytes[index] ? [fact("size", `${track.bytes[index].toLocaleString("en")} bytes`)] : []),
        ...describePlace(trace, placeOf(span)),
        ...describeWait(trace, span),
        ...(regions.length ? [fact("buffers"), buffers] : []),
        ...(trace.number ? [] : describeAllAlike(label)),
    ];
}

/**
 * @param {Span} piece
 * @returns {HTMLElement[]} The causes of the gap that it is a piece of, unless it is all of that.
 */
function describeWholeGap({track, index}) {
    const first = track.enders.indexOf(track.enders[index]);
    const last = track.enders.lastIndexOf(track.enders[index]);
    /** @type {Map<string, number>} */
    const causes = new Map();
    for (let at = first; at <= last; at++) {
        const {name} = labelOf({track, index: at});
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
    const places = trace.gaps[id] && trace.gaps[id][labelOf(piece).name];
    return [
        ...(places ? [quote(trace, "places", places)] : []),
        ...describeWholeGap(piece),
        fact("ended by", nameOperation(next)),
        ...(next.track.causes[next.index] === piece.track.labels[piece.index] ? describeWait(trace, next)
            : trace.gaps[id] ? [] : [fact("more", `ktrace why ${trace.path} ${id}`)]),
    ];
}

/**
 * @param {Company} company
 * @param {Span} span
 * @returns {HTMLElement[]}
 */
function describeCollectives(company, span) {
    return company.collectivesOf(span).flatMap((members) => {
        const own = members.filter((member) => member.span.track === span.track);
        const {last, early} = own[0];
        const others = members.filter((member) => !own.includes(member)).map((member) => member.span)
            .sort((a, b) => Number(a.track.rank) - Number(b.track.rank))
            .map(({track, index}) => link(addressOf(track.home, track.ids[index]), company.nameOf(Number(track.rank))));
        return [
            fact("collective", last === span.track.rank ? `${company.nameOf(last)}, this one, came last`
                : `${company.nameOf(last)} came last, ${formatDuration(early)} after this one`),
            ...(others.length ? [fact("the same on", ...others.flatMap((other) => [", ", other]).slice(1))] : []),
        ];
    });
}

/**
 * @param {Company} company
 * @param {Span} span
 * @returns {HTMLElement[]}
 */
function describeInFull(company, span) {
    const trace = span.track.home;
    const [name, time] = describeBriefly(span);
    const {kind, ids} = span.track;
    const detail = labelOf(span).detail;
    const head = [make("h3", "", name), make("p", "", time), ...(detail ? [make("p", "", detail)] : [])];
    if (!trace.tracks.includes(span.track)) {
        const recorded = findOperation(trace.tracks, ids[span.index]);
        return recorded ? [...head, fact("as recorded", nameOperation(recorded))] : head;
    }
    const whose = company.whoseIs(span.track);
    const rest = kind === "stream" ? describeOperation(trace, span)
        : kind === "idle" ? describeGap(trace, span) : describePlace(trace, placeOf(span));
    return head.concat(whose ? [fact("of", whose)] : [], describeCollectives(company, span), rest);
}
