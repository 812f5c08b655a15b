// Unpacks what report_data.c wrote.
/* exported loadTrace, firstEndingAfter, findOperation, formatDuration */
"use strict";

/**
 * @typedef {{name: string, detail: string, kind?: string, fill?: number}} Label
 * @typedef {"ranges" | "calls" | "stream" | "idle"} TrackKind
 *
 * @typedef {object} Track A row of spans that do not overlap. Times are in nanoseconds.
 * @property {TrackKind} kind
 * @property {string} name
 * @property {string} group
 * @property {number} owner
 * @property {number} count
 * @property {Float64Array} starts
 * @property {Float64Array} ends
 * @property {Uint32Array} labels
 * @property {Float64Array} ids Streams only, as are the next two.
 * @property {Uint8Array} causes
 * @property {Float64Array} blockers An operation's own id where it has none.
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
 * @typedef {object} Trace
 * @property {number} unit
 * @property {Record<TrackKind, Label[]>} labels
 * @property {Track[]} tracks
 * @property {Finding[]} findings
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
    if (track.kind !== "stream") {
        return;
    }
    const ids = track.ids = columns.take(track.count);
    track.causes = new Uint8Array(columns.take(track.count));
    const blockers = track.blockers = columns.take(track.count);
    for (let i = 0, id = 0; i < track.count; i++) {
        id = ids[i] += id;
        blockers[i] = id - blockers[i];
    }
}

/**
 * @param {string} base64
 * @returns {Promise<Trace>}
 */
async function loadTrace(base64) {
    const bytes = await unpack(base64);
    const end = bytes.indexOf(0);
    /** @type {Trace} */
    const trace = JSON.parse(new TextDecoder().decode(bytes.subarray(0, end)));
    const columns = new Columns(bytes.subarray(end + 1));
    for (const owner of [trace, ...trace.findings]) {
        for (const track of owner.tracks) {
            fillTrack(track, columns, trace.unit);
        }
    }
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
