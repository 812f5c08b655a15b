// The two charts over the steps: their lengths, and a job's map of ranks.
/* global element, clearCanvas, formatDuration, formatMoment */
/* exported chartSteps, chartRanks */
"use strict";

/**
 * @typedef {object} Chart
 * @property {HTMLCanvasElement} canvas
 * @property {() => void} draw
 * @property {(x: number, y: number) => ?{text: string, address: Record<string, string>}} at
 */

/**
 * A bar for each step, with its busy part solid. Those in the timeline's window are underlined.
 * @param {Timeline} timeline
 * @returns {?Chart}
 */
function chartSteps(timeline) {
    const track = timeline.trace.tracks.find((each) => each.kind === "steps");
    if (!track || track.count < 2) {
        return null;
    }
    const canvas = /** @type {HTMLCanvasElement} */ (element("lengths"));
    const lengths = track.ends.map((end, index) => end - track.starts[index]);
    const sorted = lengths.slice().sort();
    const top = Math.min(sorted[track.count - 1], 3 * sorted[track.count >> 1]);
    const pitch = () => timeline.width / track.count;
    const draw = () => {
        const context = clearCanvas(canvas, 40);
        const {colours} = timeline.palette;
        const width = pitch() > 4 ? pitch() - 1 : Math.max(1, pitch());
        context.fillStyle = colours.faint;
        context.fillText(`each ${timeline.trace.steps.word}`, 6, 20);
        lengths.forEach((length, index) => {
            const x = timeline.gutter + index * pitch();
            const height = 34 * Math.min(1, length / top);
            const busy = height * timeline.trace.steps.all[track.labels[index]][2] / length;
            context.fillStyle = colours.line;
            context.fillRect(x, 34 - height, width, height);
            context.fillStyle = colours.kernel;
            context.fillRect(x, 34 - busy, width, busy);
            if (track.starts[index] + length / 2 > timeline.from && track.starts[index] + length / 2 < timeline.to) {
                context.fillStyle = colours.ink;
                context.fillRect(x, 35, Math.max(2, width), 3);
            }
        });
    };
    return {canvas, draw, at(x) {
        const index = Math.floor((x - timeline.gutter) / pitch());
        const label = timeline.trace.labels.steps[track.labels[index]];
        return label ? {
            text: `${label.name}\n${formatDuration(lengths[index])}\n${label.detail}`,
            address: {step: String(track.labels[index] + 1)},
        } : null;
    }};
}

/**
 * A cell's colour is its part of the column "others waited" in the table of ranks.
 * @param {Timeline} timeline
 * @returns {?Chart}
 */
function chartRanks(timeline) {
    const {company} = timeline;
    if (!company.ranks) {
        return null;
    }
    const {stride, bounds, rows, own} = company.ranks;
    const canvas = /** @type {HTMLCanvasElement} */ (element("map"));
    const rowHeight = Math.max(1, Math.min(18, Math.floor(480 / rows.length)));
    const margin = 76;
    const pitch = () => (canvas.clientWidth - margin) / (bounds.length - 1);
    element("map-key").textContent = `Ranks by ${stride ? "steps" : "equal parts of the time"}. ` +
        "The stronger a cell's colour, the more of that time the others waited for delays that began on its rank. " +
        `A click shows that rank beside ${rows[own].name}.` +
        (company.holders.size < rows.length ? ` The page holds ${company.holders.size} of the ranks.` : "");
    let drawn = "";
    const draw = () => {
        const {colours} = timeline.palette;
        const state = [canvas.hidden, canvas.clientWidth, devicePixelRatio, colours.paper, company.beside].join();
        if (state === drawn) {
            return;
        }
        drawn = state;
        const context = clearCanvas(canvas, rowHeight * rows.length);
        const size = [pitch(), rowHeight].map((each) => each > 4 ? each - 1 : each);
        rows.forEach(({name, delays}, row) => {
            const isShown = row === own || row === company.beside;
            context.fillStyle = isShown ? colours.ink : company.holders.has(row) ? colours.link : colours.faint;
            if (row % Math.ceil(14 / rowHeight) === 0) {
                context.fillText(name, 0, row * rowHeight + 8, margin - 10);
            }
            if (isShown) {
                context.fillRect(margin - 6, row * rowHeight, 3, Math.max(2, size[1]));
            }
            delays.forEach((delay, column) => {
                const share = delay / (bounds[column + 1] - bounds[column]);
                for (const [fill, alpha] of [[colours.panel, 1], ["#d55e00", Math.min(1, 1.5 * share) || 0]]) {
                    context.fillStyle = String(fill);
                    context.globalAlpha = Number(alpha);
                    context.fillRect(margin + column * pitch(), row * rowHeight, size[0], size[1]);
                }
                context.globalAlpha = 1;
            });
        });
    };
    return {canvas, draw, at(x, y) {
        const column = Math.floor((x - margin) / pitch());
        const rank = Math.floor(y / rowHeight);
        const row = rows[rank];
        const beside = String(rank);
        if (!row || row.waits[column] === undefined) {
            const address = /** @type {Record<string, string>} */ ({beside});
            return row && x < margin ? {text: row.name, address} : null;
        }
        const when = stride ? `${stride > 1 ? `${stride} steps from ` : ""}step ${column * stride + 1}`
            : `from ${formatMoment(bounds[column])}`;
        return {
            text: `${row.name}, ${when}\nwaited ${formatDuration(row.waits[column])} in collectives\n` +
                `the others waited ${formatDuration(row.delays[column])} for it` +
                (company.holders.has(rank) ? "" : "\nnot in this page"),
            address: {beside, from: String(bounds[column]), to: String(bounds[column + 1])},
        };
    }};
}
