// What the reader is looking at, which the page's address holds, and the ways to move on from it.
/* global element, describeInFull, findOperation, firstEndingAfter, matcherOfText, matcherOfRow, countMatches,
   nextSpan */
/* exported Explorer */
"use strict";

class Explorer {
    /** @param {Timeline} timeline */
    constructor(timeline) {
        this.timeline = timeline;
        this.trace = timeline.trace;
        this.box = /** @type {HTMLInputElement} */ (element("search"));
        /** From 1; 0 for none. */
        this.finding = 0;
        /** @type {Record<string, string>} */
        this.query = {};
        /** @type {Track[]} Those that the search steps through. */
        this.searched = [];
        this.saving = 0;
    }

    /** @returns {?Span} */
    get selected() {
        return this.timeline.selected[0] || null;
    }

    /** @returns {URLSearchParams} */
    get address() {
        const {from, to} = this.timeline;
        const address = new URLSearchParams({from: from.toFixed(0), to: to.toFixed(0), ...this.query});
        const span = this.selected;
        if (this.finding) {
            address.set("finding", String(this.finding));
        }
        if (span && this.trace.tracks.includes(span.track)) {
            if (span.track.kind === "stream") {
                address.set("op", String(span.track.ids[span.index]));
            } else {
                address.set("span", `${this.trace.tracks.indexOf(span.track)}.${span.index}`);
            }
        }
        return address;
    }

    /** @param {boolean} [isNew] Whether the browser's Back should return to the view before. */
    save(isNew) {
        clearTimeout(this.saving);
        // A page in a notebook has no address of its own.
        if (location.protocol !== "about:") {
            history[isNew ? "pushState" : "replaceState"](null, "", `#${this.address}`);
        }
    }

    saveSoon() {
        clearTimeout(this.saving);
        this.saving = setTimeout(() => this.save(), 200);
    }

    restore() {
        this.clear();
        this.timeline.frame(this.trace);
        this.go(new URLSearchParams(location.hash.slice(1)));
        clearTimeout(this.saving);
    }

    /** @param {URLSearchParams} address What it leaves out stays as it is. */
    go(address) {
        const [from, to] = ["from", "to"].map((key) => Number(address.get(key)));
        const isPlaced = Number.isFinite(to - from) && from < to;
        const [track, index] = String(address.get("span")).split(".").map(Number);
        if (address.has("finding")) {
            this.showFinding(Number(address.get("finding")));
        }
        for (const key of ["find", "row"].filter((each) => address.get(each))) {
            this.search({[key]: String(address.get(key))});
            if (!isPlaced) {
                this.nextMatch(1, this.timeline.from);
            }
        }
        if (address.has("step")) {
            this.showStep(Number(address.get("step")));
        } else if (address.has("op")) {
            this.showOperation(Number(address.get("op")), isPlaced);
        } else if (this.trace.tracks[track] && index in this.trace.tracks[track].starts) {
            this.show({track: this.trace.tracks[track], index});
        }
        if (isPlaced) {
            this.timeline.show(from, to);
        }
    }

    /** @param {URLSearchParams} address */
    follow(address) {
        this.save();
        if (address.has("finding")) {
            this.search({});
        }
        this.go(address);
        this.save(true);
        const section = element("timeline");
        section.scrollIntoView({block: section.offsetHeight > innerHeight ? "start" : "nearest"});
        this.timeline.canvas.focus({preventScroll: true});
    }

    describe() {
        const span = this.selected;
        element("details").replaceChildren(...(span ? describeInFull(this.trace, span) : []));
        element("details").scrollTop = 0;
        element("help").hidden = Boolean(span);
        this.saveSoon();
    }

    /** @param {?Span} span */
    select(span) {
        this.timeline.pick(span);
        this.describe();
    }

    /** @param {?Span} span */
    show(span) {
        if (span) {
            this.select(span);
            this.timeline.reveal(span);
        }
    }

    /**
     * @param {number} id
     * @param {boolean} [keepsArrow] That of a finding, if this is its example.
     */
    showOperation(id, keepsArrow) {
        const span = findOperation(this.trace.tracks, id);
        const now = this.selected;
        if (!span) {
            element("found").textContent = `This page does not hold op ${id}.`;
        } else if (!(keepsArrow && now && now.track === span.track && now.index === span.index)) {
            this.show(span);
        }
    }

    /** @param {number} number From 1; any other for none. */
    showFinding(number) {
        const texts = [...element("findings").querySelectorAll(".finding")];
        const finding = this.trace.findings[number - 1];
        this.finding = finding ? number : 0;
        texts.forEach((text, rank) => text.classList.toggle("chosen", rank === number - 1));
        element("about").replaceChildren(...(finding ? [texts[number - 1].cloneNode(true)] : []));
        if (finding) {
            this.timeline.showFinding(finding);
            this.describe();
        } else {
            this.timeline.layOut(null);
        }
    }

    clear() {
        this.showFinding(0);
        this.search({});
        this.select(null);
    }

    /** @param {Record<string, string>} query Has "find" or "row", or is empty. */
    search(query) {
        const {find, row} = this.query = query;
        const matcher = find ? matcherOfText(this.trace, find) : row ? matcherOfRow(this.trace, row) : null;
        const name = row && document.querySelector(`a[href="#row=${CSS.escape(row)}"]`);
        const text = find || (name && name.textContent) || "";
        if (this.box.value.trim() !== text) {
            this.box.value = text;
        }
        const streams = this.trace.tracks.filter((track) => track.kind === "stream");
        const operations = matcher ? countMatches(streams, matcher) : 0;
        this.searched = operations ? streams : this.trace.tracks;
        const count = operations || (matcher && countMatches(this.searched, matcher));
        element("found").textContent = !matcher ? "" : !count ? "nothing found"
            : `${count} ${operations ? "operation" : "span"}${count > 1 ? "s" : ""}`;
        this.timeline.matcher = matcher;
        this.timeline.redraw();
        this.saveSoon();
    }

    /**
     * @param {number} direction
     * @returns {number} The start of the selection if that is in view, and otherwise an edge of the view.
     */
    origin(direction) {
        const {from, to} = this.timeline;
        const span = this.selected;
        return span && span.track.ends[span.index] >= from && span.track.starts[span.index] <= to
            ? span.track.starts[span.index] : direction > 0 ? from : to;
    }

    /**
     * @param {number} direction
     * @param {number} [time]
     */
    nextMatch(direction, time = this.origin(direction)) {
        const {matcher, all} = this.timeline;
        if (matcher) {
            this.show(nextSpan(this.searched, matcher, time, direction) ||
                nextSpan(this.searched, matcher, direction > 0 ? all.from - 1 : all.to + 1, direction));
        }
    }

    /** @param {number} number From 1. */
    showStep(number) {
        const track = this.trace.tracks.find((each) => each.kind === "steps");
        const index = track ? track.labels.indexOf(number - 1) : -1;
        if (track && index >= 0) {
            this.select({track, index});
            this.timeline.frame({from: track.starts[index], to: track.ends[index]});
        } else {
            element("found").textContent = `This page does not hold step ${number}.`;
        }
    }

    /** @param {number} direction */
    nextStep(direction) {
        const track = this.trace.tracks.find((each) => each.kind === "steps");
        if (track) {
            const middle = (this.timeline.from + this.timeline.to) / 2;
            const at = firstEndingAfter(track, middle);
            const next = at + (direction > 0 && track.starts[at] > middle ? 0 : direction);
            this.showStep(track.labels[Math.max(0, Math.min(next, track.count - 1))] + 1);
        }
    }

    /**
     * Passes over gaps that are too thin to see, unless there are no others.
     * @param {number} direction
     */
    nextGap(direction) {
        const tracks = this.trace.tracks.filter((track) => track.kind === "idle");
        const least = (this.timeline.to - this.timeline.from) / 100;
        /** @type {Matcher} */
        const isWide = (track, index) => track.ends[index] - track.starts[index] >= least;
        const matcher = countMatches(tracks, isWide) ? isWide : () => true;
        this.show(nextSpan(tracks, matcher, this.origin(direction), direction));
    }

    /** @param {number} direction */
    nextInRow(direction) {
        const span = this.selected;
        if (!span) {
            const streams = this.trace.tracks.filter((track) => track.kind === "stream");
            this.show(nextSpan(streams, () => true, this.origin(direction), direction));
        } else if (span.index + direction in span.track.starts) {
            this.show({track: span.track, index: span.index + direction});
        }
    }

    /**
     * Selects in the next row that has something in view.
     * @param {number} direction
     */
    nextRow(direction) {
        const {rows, from, to} = this.timeline;
        const span = this.selected;
        const time = Math.max(from, this.origin(1));
        const first = span ? rows.findIndex((row) => row.track === span.track) + direction : 0;
        for (let at = first; at in rows; at += span ? direction : 1) {
            const track = rows[at].track;
            const later = track ? firstEndingAfter(track, time + 1) : 0;
            const index = track && track.starts[later] <= to ? later : later - 1;
            if (track && track.ends[index] >= from) {
                this.select({track, index});
                this.timeline.scrollTo(track);
                return;
            }
        }
    }
}
