// Draws the parts of the timeline. Nothing here keeps state.
/* global firstEndingAfter */
/* exported AXIS, ROW, readPalette, paintAxis, paintTrack, paintFill, paintLevels, paintArrow, paintJoin,
   paintClipped, clearCanvas */
"use strict";

const AXIS = 22;
const ROW = 20;

/**
 * @typedef {{fill: string | CanvasPattern, text: string}} Brush
 *
 * @typedef {object} Palette
 * @property {Record<string, string>} colours
 * @property {Record<string, Brush>} kinds
 * @property {Map<string, Brush>} kernels By name.
 * @property {Map<number, Brush>} causes The first few; the rest get `kinds.other`.
 *
 * @typedef {object} Frame
 * @property {CanvasRenderingContext2D} context
 * @property {Palette} palette
 * @property {number} from
 * @property {number} to
 * @property {number} gutter The width of the rows' names.
 * @property {number} width Of the part beside it.
 * @property {?Matcher} matcher What matches is outlined, and the rest is faint.
 */

/**
 * Idle time is hatched, each cause in its own way, so that no meaning rests on hue alone.
 * @param {string} colour
 * @param {number[]} line
 * @returns {Brush}
 */
function hatched(colour, line) {
    const tile = document.createElement("canvas");
    tile.width = tile.height = 6;
    const context = /** @type {CanvasRenderingContext2D} */ (tile.getContext("2d"));
    context.fillStyle = colour;
    context.fillRect(0, 0, 6, 6);
    context.strokeStyle = "#ffffffa0";
    context.moveTo(line[0], line[1]);
    context.lineTo(line[2], line[3]);
    context.stroke();
    return {fill: context.createPattern(tile, "repeat") || colour, text: "#000000"};
}

/**
 * Shows it at that height, and at the width that the layout gives it.
 * @param {HTMLCanvasElement} canvas
 * @param {number} height
 * @returns {CanvasRenderingContext2D}
 */
function clearCanvas(canvas, height) {
    canvas.hidden = false;
    canvas.style.height = `${height}px`;
    canvas.width = canvas.clientWidth * devicePixelRatio;
    canvas.height = height * devicePixelRatio;
    const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
    context.scale(devicePixelRatio, devicePixelRatio);
    context.font = "12px system-ui, sans-serif";
    context.textBaseline = "middle";
    return context;
}

/**
 * @param {number[]} causes The most important first.
 * @param {string[]} kernels Likewise.
 * @returns {Palette}
 */
function readPalette(causes, kernels) {
    const style = getComputedStyle(document.documentElement);
    const names = ["paper", "panel", "ink", "faint", "link", "line", "kernel", "call", "range"];
    const colours = Object.fromEntries(names.map((name) => [name, style.getPropertyValue(`--${name}`)]));
    const isDark = style.getPropertyValue("color-scheme").trim() === "dark";
    const lightness = isDark ? [72, 80, 76] : [36, 46, 28];
    const onKernels = isDark ? "#000000" : "#ffffff";
    const hatches = [
        hatched("#e8772e", [0, 6, 6, 0]),
        hatched("#cc79a7", [0, 0, 6, 6]),
        hatched("#e0d32f", [3, 0, 3, 6]),
        hatched("#56b4e9", [0, 3, 6, 3]),
    ];
    return {
        colours,
        kinds: {
            kernel: {fill: colours.kernel, text: "#ffffff"},
            copy: {fill: "#e69f00", text: "#000000"},
            fill: {fill: "#009e73", text: "#000000"},
            calls: {fill: colours.call, text: "#ffffff"},
            ranges: {fill: colours.range, text: colours.ink},
            steps: {fill: colours.range, text: colours.ink},
            level: {fill: isDark ? "#2f6f9a" : "#9ccbea", text: colours.ink},
            throttled: {fill: isDark ? "#a04a10" : "#f2ad7c", text: colours.ink},
            running: {fill: "#a6dbc6", text: "#000000"},
            gil: {fill: "#b3471d", text: "#ffffff"},
            gc: {fill: "#8a3d78", text: "#ffffff"},
            io: {fill: "#f0e442", text: "#000000"},
            waiting: {fill: colours.panel, text: colours.faint},
            descheduled: {fill: "#332288", text: "#ffffff"},
            other: hatched("#aab1ba", [2, 2, 4, 4]),
        },
        // Steps of the golden ratio keep neighbours in rank far apart. Orange and green are for copies and fills.
        kernels: new Map(kernels.map((name, rank) => [name, {
            fill: `hsl(${185 + (20 + rank * 105) % 170}, ${[75, 45][rank % 2]}%, ${lightness[rank % 3]}%)`,
            text: onKernels,
        }])),
        causes: new Map(causes.slice(0, hatches.length).map((cause, rank) => [cause, hatches[rank]])),
    };
}

/**
 * @param {Frame} frame
 * @param {number} height
 */
function paintAxis(frame, height) {
    const {context, palette, from, to, gutter, width} = frame;
    const least = (to - from) * 110 / width;
    const decade = 10 ** Math.floor(Math.log10(least));
    const step = decade * ([1, 2, 5].find((factor) => decade * factor >= least) || 10);
    const decimals = Math.max(0, 6 - Math.floor(Math.log10(step)));
    for (let tick = Math.ceil(from / step); tick * step < to; tick++) {
        const x = Math.round(gutter + (tick * step - from) * width / (to - from));
        context.fillStyle = palette.colours.line;
        context.fillRect(x, 0, 1, height);
        context.fillStyle = palette.colours.faint;
        context.fillText(`${(tick * step / 1e6).toFixed(decimals)} ms`, x + 4, AXIS / 2);
    }
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {string} text
 * @param {number} x
 * @param {number} y
 * @param {number} width
 */
function paintClipped(context, text, x, y, width) {
    context.save();
    context.beginPath();
    context.rect(x, y, width - 3, ROW);
    context.clip();
    context.fillText(text, x + 4, y + ROW / 2);
    context.restore();
}

/**
 * Spans under two pixels are gathered by pixel: the more of it they cover, the taller its bar.
 * @param {Frame} frame
 * @param {Track} track
 * @param {Label[]} labels
 * @param {number} y
 */
function paintTrack(frame, track, labels, y) {
    const {context, palette, from, to, gutter, width, matcher} = frame;
    const scale = width / (to - from);
    const covered = new Float32Array(width + 1);
    const longest = new Float32Array(width + 1).fill(-1);
    const owners = new Uint32Array(width + 1);
    /** @type {(index: number) => boolean} */
    const isFaint = (index) => Boolean(matcher) && track.kind !== "steps" && !isMatch(index);
    /** @type {(index: number) => boolean} */
    const isMatch = (index) => Boolean(matcher && matcher(track, index));
    /** @type {(index: number) => Brush} */
    const takeBrush = (index) => {
        const {name, kind} = labels[track.labels[index]];
        context.globalAlpha = isFaint(index) ? 0.2 : 1;
        return track.kind === "idle"
            ? palette.causes.get(track.labels[index]) || palette.kinds.other
            : (kind === "kernel" && palette.kernels.get(name)) || palette.kinds[kind || track.kind];
    };
    /** @type {number[]} */
    const marks = [];
    context.strokeStyle = palette.colours.ink;
    context.lineWidth = 1;

    for (let i = firstEndingAfter(track, from); i < track.count && track.starts[i] <= to; i++) {
        const left = Math.max(0, (track.starts[i] - from) * scale);
        const size = Math.min(width, (track.ends[i] - from) * scale) - left;
        if (track.carries && track.carries[i] && left > 0 && size >= 8) {
            marks.push(left);
        }
        if (size < 2) {
            const weight = size + (isFaint(i) ? 0 : 2);
            const pixel = Math.floor(left);
            const inside = Math.min(size, pixel + 1 - left);
            covered[pixel] += inside;
            covered[pixel + 1] += size - inside;
            if (weight > longest[pixel]) {
                longest[pixel] = weight;
                owners[pixel] = i;
            }
            if (size > inside) {
                longest[pixel + 1] = size - inside;
                owners[pixel + 1] = i;
            }
            continue;
        }
        const brush = takeBrush(i);
        context.fillStyle = brush.fill;
        context.fillRect(gutter + left, y + 2, size - (size > 4 ? 1 : 0), ROW - 4);
        if (isMatch(i)) {
            context.strokeRect(gutter + left + 0.5, y + 2.5, size - (size > 4 ? 2 : 1), ROW - 5);
        }
        if (size > 30) {
            context.fillStyle = brush.text;
            paintClipped(context, labels[track.labels[i]].name, gutter + left, y, size);
        }
    }
    for (let pixel = 0; pixel < width; pixel++) {
        if (longest[pixel] >= 0) {
            const least = isMatch(owners[pixel]) ? ROW - 4 : track.kind === "idle" ? 1 : 5;
            const height = least + (ROW - 4 - least) * Math.min(1, covered[pixel]);
            context.fillStyle = takeBrush(owners[pixel]).fill;
            context.fillRect(gutter + pixel, y + ROW - 2 - height, 1, height);
            if (isMatch(owners[pixel])) {
                context.fillStyle = palette.colours.ink;
                context.fillRect(gutter + pixel - 1, y + 1, 3, 3);
            }
        }
    }
    context.globalAlpha = 1;
    context.fillStyle = palette.colours.ink;
    for (const left of marks) {
        context.fill(new Path2D(`M${gutter + left - 4} ${y} h8 l-4 7 z`));
    }
}

/**
 * The share of the GPU's room for blocks that the running kernels ask for.
 * @param {Frame} frame
 * @param {Track[]} streams
 * @param {Label[]} labels
 * @param {number} y
 */
function paintFill(frame, streams, labels, y) {
    const {context, palette, from, to, gutter, width} = frame;
    const scale = width / (to - from);
    const fills = Float32Array.from(labels, (label) => label.fill || 0);
    const shares = new Float32Array(width + 1);
    for (const track of streams) {
        for (let i = firstEndingAfter(track, from); i < track.count && track.starts[i] <= to; i++) {
            const left = Math.max(0, (track.starts[i] - from) * scale);
            const right = Math.min(width, (track.ends[i] - from) * scale);
            for (let pixel = Math.floor(left); pixel < right; pixel++) {
                const part = Math.min(right, pixel + 1) - Math.max(left, pixel);
                shares[pixel] += fills[track.labels[i]] * part;
            }
        }
    }
    context.fillStyle = palette.colours.panel;
    context.fillRect(gutter, y + 2, width, ROW - 4);
    context.fillStyle = palette.colours.faint;
    for (let pixel = 0; pixel < width; pixel++) {
        const height = shares[pixel] && Math.max(1, (ROW - 4) * Math.min(1, shares[pixel]));
        context.fillRect(gutter + pixel, y + ROW - 2 - height, 1, height);
    }
}

/**
 * Readings, each as high as its level.
 * @param {Frame} frame
 * @param {Track} track
 * @param {Label[]} labels
 * @param {number} y
 */
function paintLevels({context, palette, from, to, gutter, width}, track, labels, y) {
    const scale = width / (to - from);
    for (let i = firstEndingAfter(track, from); i < track.count && track.starts[i] <= to; i++) {
        const {name, kind, fill} = labels[track.labels[i]];
        const brush = palette.kinds[String(kind)];
        const left = gutter + Math.max(0, (track.starts[i] - from) * scale);
        const size = gutter + Math.min(width, (track.ends[i] - from) * scale) - left;
        const height = Math.max(1, (ROW - 4) * Math.min(1, Number(fill)));
        context.fillStyle = palette.colours.panel;
        context.fillRect(left, y + 2, size, ROW - 4);
        context.fillStyle = brush.fill;
        context.fillRect(left, y + ROW - 2 - height, size > 4 ? size - 1 : Math.max(1, size), height);
        if (size > 70) {
            context.fillStyle = brush.text;
            paintClipped(context, name, left, y, size);
        }
    }
}

/**
 * @param {Frame} frame
 * @param {{x: number, y: number}} tail
 * @param {{x: number, y: number}} head
 */
function paintArrow(frame, tail, head) {
    const {context, palette} = frame;
    // Ends that nearly touch still get a visible loop.
    const bend = Math.max(36, Math.abs(head.x - tail.x) / 3);
    const lift = tail.y === head.y ? ROW : 0;
    const path = new Path2D();
    path.moveTo(tail.x, tail.y);
    path.bezierCurveTo(tail.x + bend, tail.y - lift, head.x - bend, head.y - lift, head.x, head.y);
    path.moveTo(head.x - 7, head.y - 5);
    path.lineTo(head.x, head.y);
    path.lineTo(head.x - 7, head.y + 5);
    context.strokeStyle = palette.colours.paper;
    context.lineWidth = 5;
    context.stroke(path);
    context.strokeStyle = palette.colours.ink;
    context.lineWidth = 2;
    context.stroke(path);
}

/**
 * Ties together the ends of two ranks' kernels in one collective.
 * @param {Frame} frame
 * @param {{x: number, y: number}[]} ends
 */
function paintJoin({context, palette}, ends) {
    context.strokeStyle = context.fillStyle = palette.colours.ink;
    context.lineWidth = 1;
    context.setLineDash([3, 2]);
    context.stroke(new Path2D(`M${ends.map(({x, y}) => `${x} ${y}`).join(" L")}`));
    context.setLineDash([]);
    ends.forEach(({x, y}) => context.fillRect(x - 2, y - 2, 4, 4));
}
