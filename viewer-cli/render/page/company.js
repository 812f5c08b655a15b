// The traces of a page on one clock: which rows are shown, in what order, and what joins them.
/* global formatMoment */
/* exported Company */
"use strict";

/**
 * @typedef {object} Group The rows under one heading.
 * @property {string} heading
 * @property {Row[]} rows
 * @property {Track[]} tracks
 * @property {boolean} isChief Whether it is a GPU of one of the two that are compared.
 *
 * @typedef {{span: Span, collective: number, last: number, early: number}} Member A kernel's part in a collective.
 */

class Company {
    /** @param {Trace[]} traces The page's own first. */
    constructor(traces) {
        this.traces = traces;
        this.own = traces[0];
        this.ranks = this.own.ranks;
        /** The run that this one is compared with. It has no clock in common with any. */
        this.before = traces.slice(1).find((trace) => !trace.clock);
        /** @type {Map<number, Trace>} By rank, for those that the page holds. */
        this.holders = new Map();
        /** @type {Map<number, Member[]>} */
        this.collectives = new Map();
        for (const trace of traces) {
            trace.tracks.forEach(({rank}) => rank !== null && this.holders.set(rank, trace));
            this.addMembers(trace);
        }
        traces.slice(1).forEach((trace) => this.setClock(trace));
        const punctual = this.ranks && this.ranks.punctual;
        /** @type {?number} The rank that is shown beside the page's own. */
        this.beside = punctual !== null && this.holders.has(punctual) ? punctual : null;
        this.usual = this.beside;
    }

    /** @param {Trace} trace */
    setClock(trace) {
        const [from, to] = [trace.clock, this.own.clock];
        const scale = from && to ? (1 + from.drift) / (1 + to.drift) : 1;
        const shift = from && to ? (from.offset - to.offset) / (1 + to.drift) : this.own.from - trace.from;
        for (const track of trace.tracks) {
            track.starts = track.starts.map((time) => Math.round(shift + scale * time));
            track.ends = track.ends.map((time) => Math.round(shift + scale * time));
        }
    }

    /** @param {Trace} trace */
    addMembers(trace) {
        /** @type {Map<number, ?Span>} */
        const spans = new Map(trace.joins.map(([id]) => [id, null]));
        for (const track of trace.tracks.filter((each) => spans.size && each.kind === "stream")) {
            track.ids.forEach((id, index) => spans.has(id) && spans.set(id, {track, index}));
        }
        for (const [id, collective, last, early] of trace.joins) {
            const members = this.collectives.get(collective) || [];
            this.collectives.set(collective, members);
            members.push({span: /** @type {Span} */ (spans.get(id)), collective, last, early});
        }
    }

    /** @returns {Trace[]} */
    get shown() {
        const other = this.beside === null ? this.own : this.holders.get(this.beside);
        return this.traces.filter((trace) => [this.own, other, this.before].includes(trace));
    }

    /** @returns {{from: number, to: number}} The window to open on. */
    get opening() {
        const {from, to} = this.own;
        return {from, to: this.before ? Math.max(to, from + this.before.to - this.before.from) : to};
    }

    /**
     * @param {number} rank
     * @returns {string}
     */
    nameOf(rank) {
        return this.ranks ? this.ranks.rows[rank].name : "";
    }

    /**
     * @param {Track} track
     * @returns {string} Empty if there is nothing to tell apart, or if its GPU is shared.
     */
    whoseIs(track) {
        const peers = track.rank === null ? track.home.tracks.filter(({group}) => group === track.group) : [track];
        const ranks = [...new Set(peers.flatMap(({rank}) => rank === null ? [] : [rank]))];
        const rank = ranks.length === 1 && this.ranks
            ? `${this.nameOf(ranks[0])}${this.ranks.rows[ranks[0]].late ? " (late)" : ""}` : "";
        return [this.sideOf(track), rank].filter(Boolean).join(", ");
    }

    /**
     * @param {Track} track
     * @returns {string} Empty unless two runs are compared.
     */
    sideOf({home}) {
        return !this.before ? "" : home === this.before ? "before" : "after";
    }

    /**
     * @param {Span} span
     * @returns {Member[][]} For each collective that it is part of, the members that the page holds.
     */
    collectivesOf({track, index}) {
        return track.home.joins.filter(([id]) => track.kind === "stream" && id === track.ids[index])
            .map(([, collective]) => this.collectives.get(collective) || []);
    }

    /** @returns {Span[][]} The kernels of the two ranks that are compared, in pairs. */
    get pairs() {
        const ranks = this.ranks ? [this.ranks.own, this.beside] : [];
        return [...this.collectives.values()]
            .map((members) => members.map(({span}) => span).filter(({track}) => ranks.includes(track.rank)))
            .filter((spans) => spans.length === 2);
    }

    /**
     * @param {Track} track
     * @returns {number} 0 for the page's own rank or run, 1 for the one beside it, and 2 for the rest.
     */
    standingOf({rank, home}) {
        if (home === this.before) {
            return 1;
        }
        return !this.ranks || rank === this.ranks.own ? 0 : rank !== null && rank === this.beside ? 1 : 2;
    }

    /**
     * @param {Track[]} tracks Those of one process or one GPU.
     * @returns {Group & {order: number}}
     */
    groupOf(tracks) {
        const isShared = new Set(tracks.flatMap(({rank}) => rank === null ? [] : [rank])).size > 1;
        const standing = Math.min(...tracks.map((track) => this.standingOf(track)));
        const isGpu = tracks[0].gpu !== null;
        const whose = isShared ? this.sideOf(tracks[0]) : this.whoseIs(tracks[0]);
        const heading = [whose, tracks[0].group].filter(Boolean).join(": ");
        const streams = tracks.filter(({kind}) => kind === "stream");
        const sorted = streams.slice().sort((a, b) => this.standingOf(a) - this.standingOf(b));
        const rows = tracks.map((track) => sorted[streams.indexOf(track)] || track).map((track) => ({
            name: track.name && isShared && track.rank !== null
                ? `${this.nameOf(track.rank)}, ${track.name}` : track.name,
            track,
        }));
        const from = Math.min(...streams.map((track) => track.starts[0]));
        const to = Math.max(...streams.map((track) => track.ends[track.count - 1]));
        const part = isGpu && tracks[0].home.cut ? `, only from ${formatMoment(from)} to ${formatMoment(to)}` : "";
        const order = (isGpu ? [1, 2, 4] : [0, 3, 5])[standing];
        return {heading: heading + part, rows, tracks, isChief: isGpu && standing < 2, order};
    }

    /** @returns {Group[]} The GPUs of the two that are compared lie next to each other, between their threads. */
    get groups() {
        return this.shown.flatMap(({tracks}) => [...new Set(tracks.map(({group}) => group))].map(
            (name) => this.groupOf(tracks.filter(({group}) => group === name)))).sort((a, b) => a.order - b.order);
    }
}
