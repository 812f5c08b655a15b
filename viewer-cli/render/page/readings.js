// Makes rows of a GPU's clocks and activity.
/* global formatDuration */
/* exported addReadings */
"use strict";

/**
 * @typedef {object} Reading
 * @property {string} group
 * @property {number} start
 * @property {number} end
 * @property {?number} max_sm_mhz
 * @property {?number} power_limit_w
 * @property {Record<string, ?number> & {throttle_reasons: string[]}} readings As in `info --json`.
 *
 * @typedef {{row: string, level: ?number, name: string, isThrottled?: boolean}} Level From 0 to 1; null if not read.
 */

/**
 * @param {Reading} reading
 * @param {number} highest The highest clock that was read, for a GPU whose own is not known.
 * @returns {Level[]} One for each row.
 */
function levelsOf({readings: values, max_sm_mhz: most}, highest) {
    const reasons = values.throttle_reasons.join(" or ");
    /** @type {(what: string) => Level} */
    const activity = (what) => {
        const level = values[`${what.toLowerCase()}_activity`];
        return {row: `${what} activity`, level, name: `${what} ${Math.round(100 * Number(level))}%`};
    };
    return [{
        row: "SM clock",
        level: values.sm_mhz && values.sm_mhz / (most || highest),
        name: `${values.sm_mhz}${most ? ` of ${most}` : ""} MHz${reasons && `, throttled by ${reasons}`}`,
        isThrottled: Boolean(reasons),
    }, activity("tensor"), activity("memory")];
}

/**
 * @param {Reading} reading
 * @param {Level[]} levels
 * @returns {string}
 */
function describeReading({readings: values, power_limit_w: limit}, levels) {
    return "the whole GPU, whoever used it: " + [
        ...levels.filter(({level}) => level !== null).map(({name}) => name),
        ...(values.sm_activity === null ? [] : [`SMs ${Math.round(100 * values.sm_activity)}%`]),
        ...(values.power_w === null ? [] : [`${values.power_w}${limit ? ` of ${limit}` : ""} W`]),
    ].join("; ");
}

/** @param {Trace} trace */
function addReadings(trace) {
    const labels = trace.labels.readings = /** @type {Label[]} */ ([]);
    for (const group of new Set(trace.readings.map((reading) => reading.group))) {
        const readings = trace.readings.filter((reading) => reading.group === group);
        const highest = readings.reduce((most, reading) => Math.max(most, Number(reading.readings.sm_mhz)), 0);
        const levels = readings.map((reading) => levelsOf(reading, highest));
        const details = readings.map((reading, at) => describeReading(reading, levels[at]));
        /** @type {(at: number) => number} An activity is a mean over that time; the clock is read at its end. */
        const lengthOf = (at) => readings[at].end - readings[at].start;
        const peer = trace.tracks.find((track) => track.group === group);
        levels[0].forEach(({row: name}, row) => {
            const read = [...readings.keys()].filter((at) => levels[at][row].level !== null);
            if (!peer || !read.length) {
                return;
            }
            trace.tracks.push(/** @type {Track} */ ({
                kind: "readings", name, group, gpu: peer.gpu, rank: null, home: trace, count: read.length,
                starts: Float64Array.from(read, (at) => readings[at].start),
                ends: Float64Array.from(read, (at) => readings[at].end),
                labels: Uint32Array.from(read, (at) => labels.push({
                    name: levels[at][row].name + (row ? ` over ${formatDuration(lengthOf(at))}` : ""),
                    detail: details[at], fill: Number(levels[at][row].level),
                    kind: levels[at][row].isThrottled ? "throttled" : "level",
                }) - 1),
            }));
        });
    }
}
