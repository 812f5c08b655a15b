// The timeline's state: its rows, its window and what is selected.
/* global AXIS, ROW, readPalette, paintAxis, paintTrack, paintFill, paintLevels, paintArrow, paintJoin,
   paintClipped, clearCanvas, firstEndingAfter, findOperation */
/* exported Timeline */
"use strict";

/**
 * @typedef {object} Row A heading if it has neither of the two.
 * @property {string} name
 * @property {Track} [track]
 * @property {Track[]} [streams] Those whose kernels fill the SMs.
 * @property {boolean} [isChief] Whether the page opens with it in view.
 *
 * @typedef {{track: Track, time: number}} Point
 */

const SHORTEST_WINDOW = 200;
const JOIN_PIXELS = 8;

class Timeline {
    /**
     * @param {Company} company
     * @param {HTMLCanvasElement} canvas
     * @param {HTMLElement} viewport
     */
    constructor(company, canvas, viewport) {
        this.company = company;
        this.trace = company.own;
        this.canvas = canvas;
        this.viewport = viewport;
        this.all = Timeline.extentOf(company.traces.flatMap((trace) => trace.tracks));
        this.from = this.all.from;
        this.to = this.all.to;
        /** @type {Span[][]} */
        this.joins = [];
        this.causes = this.rankCauses();
        this.kernels = this.rankKernels();
        this.palette = readPalette(this.causes, this.kernels);
        /** @type {?Matcher} */
        this.matcher = null;
        /** Called when the window or the rows have moved. */
        this.onMove = () => {};
        /** @type {Row[]} */
        this.rows = [];
        /** @type {Span[]} */
        this.selected = [];
        /** @type {?{tail: Point, head: Point}} */
        this.arrow = null;
        this.isDue = false;
        this.scrolled = 0;
        this.layOut(null);
        this.frame(company.opening);
    }

    /** @returns {Track[]} Those that are shown, without the predicted ones. */
    get tracks() {
        return this.company.shown.flatMap((trace) => trace.tracks);
    }

    /**
     * @param {Track[]} tracks
     * @returns {{from: number, to: number}}
     */
    static extentOf(tracks) {
        return {
            from: tracks.reduce((time, track) => Math.min(time, track.starts[0]), Infinity),
            to: tracks.reduce((time, track) => Math.max(time, track.ends[track.count - 1]), -Infinity),
        };
    }

    /** @returns {number[]} The causes of idle time: those of the findings, and then the largest. */
    rankCauses() {
        const totals = new Float64Array(this.trace.labels.idle.length);
        for (const track of this.tracks.filter((each) => each.kind === "idle")) {
            for (let i = 0; i < track.count; i++) {
                totals[track.labels[i]] += track.ends[i] - track.starts[i];
            }
        }
        const largest = [...totals.keys()].sort((a, b) => totals[b] - totals[a]);
        const names = this.trace.labels.idle.map((label) => label.name);
        const found = this.trace.findings.map((finding) => names.indexOf(finding.cause));
        return [...new Set([...found, ...largest])].filter((cause) => totals[cause]);
    }

    /** @returns {string[]} Their names, with the most time first. */
    rankKernels() {
        /** @type {Map<string, number>} */
        const times = new Map();
        for (const {labels: {stream: labels}, tracks} of this.company.traces) {
            const own = new Float64Array(labels.length);
            for (const track of tracks.filter((each) => each.kind === "stream")) {
                for (let i = 0; i < track.count; i++) {
                    own[track.labels[i]] += track.ends[i] - track.starts[i];
                }
            }
            for (const at of [...labels.keys()].filter((each) => labels[each].kind === "kernel")) {
                times.set(labels[at].name, (times.get(labels[at].name) || 0) + own[at]);
            }
        }
        return [...times].sort((a, b) => b[1] - a[1]).map(([name]) => name);
    }

    /** @param {?Finding} finding */
    layOut(finding) {
        /** @type {(name: string, rows: Row[], tracks: Track[]) => Row[]} */
        const rowsOf = (name, rows, tracks) => {
            const streams = tracks.filter((track) => track.kind === "stream");
            const knowsLimits = streams.length && streams[0].home.labels.stream.some((label) => label.fill);
            return [{name}, ...rows, ...(knowsLimits ? [{name: "SMs filled", streams}] : [])];
        };
        this.joins = this.company.pairs;
        this.rows = this.company.groups.flatMap(({heading, rows: own, tracks, isChief}) => {
            const rows = rowsOf(heading, own, tracks).map((row) => /** @type {Row} */ ({...row, isChief}));
            if (!finding || !finding.tracks.length || tracks[0].home.number || finding.group !== tracks[0].group) {
                return rows;
            }
            const others = finding.masked ? " and the other findings" : "";
            return rows.concat(rowsOf(`Predicted without ${finding.cause}${others}`,
                this.company.groupOf(finding.tracks).rows, finding.tracks));
        });
        const container = /** @type {HTMLElement} */ (this.canvas.parentElement);
        container.style.height = `${AXIS + ROW * this.rows.length + 4}px`;
        this.onMove();
    }

    /** @returns {number} */
    get gutter() {
        return Math.min(150, Math.round(this.viewport.clientWidth / 4.5));
    }

    /** @returns {number} */
    get width() {
        return Math.max(1, this.viewport.clientWidth - this.gutter);
    }

    /**
     * @param {number} from
     * @param {number} to
     */
    show(from, to) {
        const whole = this.all.to - this.all.from;
        const length = Math.max(SHORTEST_WINDOW, Math.min(to - from, 1.5 * whole));
        const middle = Math.max(this.all.from, Math.min((from + to) / 2, this.all.to));
        this.from = middle - length / 2;
        this.to = middle + length / 2;
        this.onMove();
        this.redraw();
    }

    /** @param {{from: number, to: number}} extent */
    frame({from, to}) {
        this.show(from - (to - from) / 30, to + (to - from) / 30);
    }

    showAll() {
        this.frame(Timeline.extentOf(this.tracks.filter((track) => track.kind === "stream")));
    }

    /** @returns {number} The middle of what is in view of the selection, or else of the view. */
    get anchor() {
        const [span] = this.selected;
        const from = span ? Math.max(this.from, span.track.starts[span.index]) : Infinity;
        const to = span ? Math.min(this.to, span.track.ends[span.index]) : -Infinity;
        return from <= to ? this.pointOf({track: span.track, time: (from + to) / 2}).x : this.gutter + this.width / 2;
    }

    /**
     * @param {number} factor
     * @param {number} x The place on the canvas that stays put.
     */
    zoom(factor, x = this.anchor) {
        const time = this.timeAt(x);
        const allowed = Math.max(factor, SHORTEST_WINDOW / (this.to - this.from));
        this.show(time - (time - this.from) * allowed, time + (this.to - time) * allowed);
    }

    /** @param {number} pixels */
    pan(pixels) {
        const shift = pixels * (this.to - this.from) / this.width;
        this.show(this.from + shift, this.to + shift);
    }

    /**
     * @param {number} x
     * @returns {number}
     */
    timeAt(x) {
        return this.from + (x - this.gutter) * (this.to - this.from) / this.width;
    }

    /**
     * @param {Point} point
     * @returns {{x: number, y: number}}
     */
    pointOf({track, time}) {
        const x = this.gutter + (time - this.from) * this.width / (this.to - this.from);
        const row = this.rows.findIndex((each) => each.track === track);
        return {
            x: Math.max(-1e4, Math.min(x, 1e4)),
            y: AXIS + ROW * row + ROW / 2 - this.viewport.scrollTop,
        };
    }

    /**
     * @param {number} x
     * @param {number} y
     * @returns {?Span}
     */
    spanAt(x, y) {
        const row = this.rows[Math.floor((y + this.viewport.scrollTop - AXIS) / ROW)];
        if (!row || !row.track || x < this.gutter || y < AXIS) {
            return null;
        }
        for (const reach of [0, 3]) {
            const index = firstEndingAfter(row.track, this.timeAt(x - reach));
            if (index < row.track.count && row.track.starts[index] <= this.timeAt(x + reach)) {
                return {track: row.track, index};
            }
        }
        return null;
    }

    /**
     * @param {?Span} victim
     * @param {?Span} blocker
     * @param {?Point} otherwise Where the arrow starts if there is no blocker.
     */
    select(victim, blocker, otherwise = null) {
        this.selected = [victim, blocker].flatMap((span) => span ? [span] : []);
        this.arrow = null;
        if (victim) {
            const head = {track: victim.track, time: victim.track.starts[victim.index]};
            const tail = blocker
                ? {track: blocker.track, time: Math.min(blocker.track.ends[blocker.index], head.time)}
                : otherwise;
            this.arrow = tail && {tail, head};
        }
        this.redraw();
    }

    /** @param {?Span} span */
    pick(span) {
        const isRecorded = span && span.track.kind === "stream" && span.track.home.tracks.includes(span.track);
        const id = isRecorded ? span.track.blockers[span.index] : null;
        const isHeld = isRecorded && id !== span.track.ids[span.index];
        this.select(span, isHeld ? findOperation(span.track.home.tracks, id) : null);
    }

    /** @param {Finding} finding */
    showFinding(finding) {
        const tracks = this.trace.tracks;
        const thread = tracks.find((track) => track.kind === "calls" && track.owner === finding.thread);
        const victim = findOperation(tracks, finding.op);
        this.layOut(finding);
        this.select(victim, findOperation(tracks, finding.blocker), thread && {track: thread, time: finding.held});
        this.frame({from: finding.from, to: Math.max(finding.to, Timeline.extentOf(finding.tracks).to)});
        if (victim) {
            this.scrollTo(victim.track);
            this.scrollToPrediction(finding, victim);
        }
    }

    /** @returns {number} How many rows are in view at once. */
    get room() {
        return Math.floor((this.viewport.clientHeight - AXIS) / ROW);
    }

    /**
     * Where the victim's row and its predicted one are too far apart to see both, they move next to each other.
     * @param {Finding} finding
     * @param {Span} victim
     */
    scrollToPrediction(finding, victim) {
        const predicted = findOperation(finding.tracks, finding.op);
        /** @type {(track: Track) => number} */
        const rowOf = (track) => this.rows.findIndex((row) => row.track === track);
        if (!finding.tracks.length) {
            return;
        }
        const heading = Math.min(...finding.tracks.map(rowOf)) - 1;
        const twin = predicted ? predicted.track : finding.tracks[0];
        if (rowOf(twin) - rowOf(victim.track) >= this.room) {
            this.rows.splice(heading + 1, 0, ...this.rows.splice(rowOf(twin), 1));
            this.rows.splice(heading - 1, 0, ...this.rows.splice(rowOf(victim.track), 1));
        }
        this.scrollToRows(rowOf(victim.track), heading + finding.tracks.length + 1);
    }

    /**
     * Shows as many of these rows as fit, and as many of those above them as there is room for.
     * @param {number} first
     * @param {number} last
     */
    scrollToRows(first, last) {
        this.scrollToRow(Math.min(first, last + 1 - this.room));
    }

    /** The threads' rows come first, and can fill the view. */
    scrollToGpus() {
        const chief = this.rows.map((row) => Boolean(row.isChief));
        this.scrollToRows(chief.indexOf(true), chief.lastIndexOf(true));
    }

    /** @param {number} row */
    scrollToRow(row) {
        this.viewport.scrollTop = ROW * row;
        this.scrolled = this.viewport.scrollTop;
        this.redraw();
    }

    /** Only scrolling by the reader counts as a move. */
    followScroll() {
        if (this.viewport.scrollTop !== this.scrolled) {
            this.scrolled = this.viewport.scrollTop;
            this.onMove();
        }
        this.redraw();
    }

    /** @param {Track} track */
    scrollTo(track) {
        const {y} = this.pointOf({track, time: 0});
        if (y < AXIS + ROW || y > this.viewport.clientHeight - ROW) {
            this.scrollToRow((this.viewport.scrollTop + y - this.viewport.clientHeight / 2) / ROW);
        }
    }

    /**
     * Moves and zooms no more than it takes to see the span.
     * @param {Span} span
     */
    reveal({track, index}) {
        const start = track.starts[index];
        const end = track.ends[index];
        const now = this.to - this.from;
        const length = Math.max(1.2 * (end - start), Math.min(now, Math.max(1000, end - start) * this.width / 4));
        if (length !== now || start < this.from || end > this.to) {
            this.show((start + end - length) / 2, (start + end + length) / 2);
        }
        this.scrollTo(track);
    }

    recolour() {
        this.palette = readPalette(this.causes, this.kernels);
        this.redraw();
    }

    redraw() {
        if (!this.isDue) {
            requestAnimationFrame(() => this.draw());
        }
        this.isDue = true;
    }

    /**
     * @param {Frame} frame
     * @param {Row} row
     * @param {number} y
     */
    drawRow(frame, row, y) {
        const {context, palette} = frame;
        if (row.track) {
            const paint = row.track.kind === "readings" ? paintLevels : paintTrack;
            paint(frame, row.track, row.track.home.labels[row.track.kind], y);
        } else if (row.streams) {
            paintFill(frame, row.streams, row.streams[0].home.labels.stream, y);
        } else {
            context.fillStyle = palette.colours.panel;
            context.fillRect(0, y, this.gutter + frame.width, ROW);
            context.fillStyle = palette.colours.ink;
            paintClipped(context, row.name, 2, y, this.gutter + frame.width);
            return;
        }
        context.fillStyle = palette.colours.faint;
        paintClipped(context, row.name, 2, y, this.gutter - 2);
    }

    /**
     * So many that they would hide the rows are left out.
     * @param {Frame} frame
     */
    drawJoins(frame) {
        const inView = this.joins.filter((pair) => pair.some(
            ({track, index}) => track.ends[index] >= this.from && track.starts[index] <= this.to));
        for (const pair of inView.length * JOIN_PIXELS <= this.width ? inView : []) {
            paintJoin(frame, pair.map(({track, index}) => this.pointOf({track, time: track.ends[index]})));
        }
    }

    /** @param {Frame} frame */
    drawSelection(frame) {
        const context = frame.context;
        context.beginPath();
        context.rect(this.gutter, AXIS, frame.width, this.viewport.clientHeight);
        context.clip();
        this.drawJoins(frame);
        context.strokeStyle = frame.palette.colours.ink;
        context.lineWidth = 2;
        for (const {track, index} of this.selected) {
            const left = this.pointOf({track, time: track.starts[index]});
            const right = this.pointOf({track, time: track.ends[index]});
            context.strokeRect(left.x, left.y - ROW / 2 + 1, Math.max(2, right.x - left.x), ROW - 2);
        }
        if (this.arrow) {
            paintArrow(frame, this.pointOf(this.arrow.tail), this.pointOf(this.arrow.head));
        }
    }

    draw() {
        this.isDue = false;
        const {clientWidth, clientHeight, scrollTop} = this.viewport;
        const context = clearCanvas(this.canvas, clientHeight);
        const {palette, from, to, gutter, width, matcher} = this;
        const frame = {context, palette, from, to, gutter, width, matcher};
        paintAxis(frame, clientHeight);
        context.beginPath();
        context.rect(0, AXIS, clientWidth, clientHeight);
        context.clip();
        const first = Math.floor(scrollTop / ROW);
        this.rows.slice(first, first + Math.ceil(clientHeight / ROW)).forEach((row, offset) => {
            this.drawRow(frame, row, AXIS + ROW * (first + offset) - scrollTop);
        });
        this.drawSelection(frame);
        document.body.classList.add("drawn");
    }
}
