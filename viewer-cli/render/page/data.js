// Unpacks what report_data.c wrote.
/* global addReadings */
/* exported loadTrace, firstEndingAfter, findOperation, formatDuration, formatMoment, labelOf, placeOf,
   stackOf */
"use strict";

/**
 * @typedef {object} Label
 * @property {string} name
 * @property {string} detail
 * @property {string} [kind]
 * @property {number} [fill] Of the SMs, or a reading's level.
 * @property {string} [work] The kind of time that an operation counts as.
 * @property {string} [occupancy]
 * @property {string} [row] The id of its row in a table.
 * @property {number} [place]
 *
 * @typedef {{site: string, source: string, frame: ?number}} Place
 * @typedef {{text: string, shapes: string, parent: ?number, own: boolean}} StackFrame
 * @typedef {"ranges" | "calls" | "states" | "steps" | "stream" | "idle" | "readings"} TrackKind
 *
 * @typedef {object} Track A row of spans that do not overlap. Times are in nanoseconds.
 * @property {Trace} home
 * @property {?number} rank An index into the rows of the map, if it is one rank's.
 * @property {TrackKind} kind
 * @property {string} name
 * @property {string} group
 * @property {number} owner
 * @property {?number} gpu Its id; null for a thread's row.
 * @property {number} count
 * @property {Float64Array} starts
 * @property {Float64Array} ends
 * @property {Uint32Array} labels
 * @property {Float64Array} ids Streams only, as are all that follow.
 * @property {Uint8Array} causes
 * @property {Float64Array} blockers An operation's own id where it has none.
 * @property {Float64Array} waits Negative where that is not known.
 * @property {Uint8Array} carries Whether its wait carries data.
 * @property {Float64Array} bytes
 * @property {Uint32Array} places
 * @property {Int32Array} touches Negative where they are not known.
 * @property {Int32Array} lines In `folded`; negative for none. Idle time has them too, several to a span.
 * @property {Float64Array} firstLines Idle time only: where each span's begin in `lines`, and then the end.
 * @property {Float64Array} enders Idle time only: the id of the operation that ended its gap.
 *
 * @typedef {object} Finding
 * @property {string} cause
 * @property {string} group
 * @property {boolean} masked
 * @property {number} from
 * @property {number} to
 * @property {number} op
 * @property {?number} blocker
 * @property {?number} thread
 * @property {number} held When that thread was held.
 * @property {Track[]} tracks As predicted.
 *
 * @typedef {object} Steps
 * @property {string} group
 * @property {string} word
 * @property {number} warm_up
 * @property {number[][]} all Start, end, busy time and operations.
 *
 * @typedef {object} Ranks
 * @property {number} stride The steps in a column; 0 if the columns are not steps.
 * @property {number[]} bounds
 * @property {{name: string, path: string, late: boolean, waits: number[], delays: number[]}[]} rows
 * @property {number} own The rank that the page is about,
 * @property {?number} punctual and the one that it opens with beside that.
 *
 * @typedef {object} Trace
 * @property {number} number 0 for the page's own. The others have no findings, ranks or folded stacks.
 * @property {boolean} cut Whether only a part of another rank's trace was read, so that its steps have no numbers.
 * @property {?{offset: number, drift: number}} clock From its time to the job's.
 * @property {number[][]} joins An operation, its collective, the rank that came last, and by how much later.
 * @property {number} unit
 * @property {Record<TrackKind, Label[]>} labels
 * @property {Track[]} tracks
 * @property {Finding[]} findings
 * @property {string} path
 * @property {number} from The window to open on.
 * @property {number} to
 * @property {Place[]} places
 * @property {StackFrame[]} frames
 * @property {string[]} regions
 * @property {number[][]} touches
 * @property {Record<number, string>} whys
 * @property {Record<number, Record<string, string>>} gaps Where the host was, by ender and by cause.
 * @property {Reading[]} readings
 * @property {Steps} steps
 * @property {?Ranks} ranks
 * @property {string} folded
 *
 * @typedef {{track: Track, index: number}} Span
 */

/**
 * @param {string} base64
 * @returns {Promise<Uint8Array>}
 */
async function unpack(base64) {
    const text = atob(base64);
    const packed = new Uint8Array(text.length);
    for (let i = 0; i < text.length; i++) {
        packed[i] = text.charCodeAt(i);
    }
    const Inflater = Reflect.get(window, "DecompressionStream");
    const stream = /** @type {ReadableStream} */ (new Response(packed).body);
    return new Uint8Array(await new Response(stream.pipeThrough(new Inflater("gzip"))).arrayBuffer());
}

class Columns {
    /** @param {Uint8Array} bytes */
    constructor(bytes) {
        this.bytes = bytes;
        this.at = 0;
    }

    /**
     * @param {number} count
     * @returns {Float64Array}
     */
    take(count) {
        const values = new Float64Array(count);
        const bytes = this.bytes;
        let at = this.at;
        for (let i = 0; i < count; i++) {
            const first = bytes[at++];
            let size = (first & 0x7f) >> 1;
            // Shifts would stop at 32 bits.
            for (let byte = first, scale = 64; byte & 0x80; scale *= 128) {
                byte = bytes[at++];
                size += (byte & 0x7f) * scale;
            }
            values[i] = first & 1 ? -size - 1 : size;
        }
        this.at = at;
        return values;
    }
}

/**
 * @param {Float64Array} differences
 * @returns {Float64Array}
 */
function addUp(differences) {
    let sum = 0;
    return differences.map((difference) => sum += difference);
}

/**
 * @param {Track} track
 * @param {Columns} columns
 * @param {number} unit
 */
function fillTrack(track, columns, unit) {
    const starts = track.starts = columns.take(track.count);
    const ends = track.ends = columns.take(track.count);
    for (let i = 0, end = 0; i < track.count; i++) {
        starts[i] = end + starts[i] * unit;
        end = ends[i] = starts[i] + ends[i] * unit;
    }
    track.labels = new Uint32Array(columns.take(track.count));
    if (track.kind === "idle") {
        track.enders = addUp(columns.take(track.count));
        track.firstLines = new Float64Array(track.count + 1);
        track.firstLines.set(addUp(columns.take(track.count)), 1);
        track.lines = new Int32Array(columns.take(track.firstLines[track.count]));
    }
    if (track.kind !== "stream") {
        return;
    }
    const ids = track.ids = addUp(columns.take(track.count));
    track.causes = new Uint8Array(columns.take(track.count));
    track.blockers = columns.take(track.count).map((back, i) => ids[i] - back);
    track.waits = columns.take(track.count).map((units) => units * unit);
    track.carries = new Uint8Array(columns.take(track.count));
    track.bytes = columns.take(track.count);
    track.places = new Uint32Array(columns.take(track.count));
    track.touches = new Int32Array(columns.take(track.count));
    track.lines = new Int32Array(columns.take(track.count));
}

/**
 * Makes a row of the steps whose work the page holds.
 * @param {Trace} trace
 */
function addSteps(trace) {
    const {group, word, warm_up: warmUp, all} = trace.steps;
    trace.labels.steps = all.map(([start, end, busy, operations], index) => ({
        name: `${word} ${index + 1}`,
        detail: `${operations} operations, idle ${Math.round(100 - 100 * busy / Math.max(1, end - start))}%` +
            (index < warmUp ? ", warm-up" : ""),
    }));
    const streams = trace.tracks.filter((track) => track.kind === "stream" && track.group === group);
    const held = [...all.keys()].filter((index) => streams.some(
        (track) => track.starts[firstEndingAfter(track, all[index][0])] < all[index][1]));
    if (held.length) {
        trace.tracks.splice(trace.tracks.indexOf(streams[0]), 0, /** @type {Track} */ ({
            kind: "steps", name: `${word}s`, group, gpu: streams[0].gpu, rank: null, home: trace,
            count: held.length, labels: Uint32Array.from(held),
            starts: Float64Array.from(held, (index) => all[index][0]),
            ends: Float64Array.from(held, (index) => all[index][1]),
        }));
    }
}

/**
 * @param {string} base64
 * @param {number} number
 * @returns {Promise<Trace>}
 */
async function loadTrace(base64, number) {
    const bytes = await unpack(base64);
    const end = bytes.lastIndexOf(0);
    /** @type {Trace} */
    const trace = JSON.parse(new TextDecoder().decode(bytes.subarray(end + 1)));
    trace.number = number;
    const columns = new Columns(bytes);
    for (const owner of [trace, ...trace.findings]) {
        for (const track of owner.tracks) {
            track.home = trace;
            fillTrack(track, columns, trace.unit);
        }
    }
    for (const track of trace.findings.flatMap((finding) => finding.tracks)) {
        track.carries.fill(0);
    }
    if (!trace.cut) {
        addSteps(trace);
    }
    addReadings(trace);
    return trace;
}

/**
 * @param {Track} track
 * @param {number} time
 * @returns {number} An index, or the track's count.
 */
function firstEndingAfter(track, time) {
    let first = 0;
    for (let end = track.count; first < end;) {
        const middle = (first + end) >>> 1;
        if (track.ends[middle] < time) {
            first = middle + 1;
        } else {
            end = middle;
        }
    }
    return first;
}

/**
 * @param {Track[]} tracks
 * @param {?number} id
 * @returns {?Span}
 */
function findOperation(tracks, id) {
    for (const track of tracks) {
        const index = track.kind === "stream" && id !== null ? track.ids.indexOf(id) : -1;
        if (index >= 0) {
            return {track, index};
        }
    }
    return null;
}

/**
 * @param {number} ns
 * @returns {string}
 */
function formatDuration(ns) {
    const power = Math.max(0, Math.min(3, Math.floor(Math.log10(Math.abs(ns)) / 3)));
    return `${Number((ns / 1000 ** power).toPrecision(3))} ${["ns", "us", "ms", "s"][power]}`;
}

/**
 * @param {number} ns
 * @returns {string}
 */
function formatMoment(ns) {
    return `${(ns / 1e6).toFixed(3)} ms`;
}

/**
 * @param {Span} span
 * @returns {Label}
 */
function labelOf({track, index}) {
    return track.home.labels[track.kind][track.labels[index]];
}

/**
 * @param {Span} span
 * @returns {?Place}
 */
function placeOf(span) {
    const place = span.track.kind === "stream" ? span.track.places[span.index] : labelOf(span).place;
    return place === undefined ? null : span.track.home.places[place];
}

/**
 * @param {Trace} trace
 * @param {Place} place
 * @returns {StackFrame[]} The innermost first.
 */
function stackOf(trace, place) {
    const stack = [];
    for (let frame = place.frame; frame !== null; frame = trace.frames[frame].parent) {
        stack.push(trace.frames[frame]);
    }
    return stack;
}
