// What the reader is looking at, which the page's address holds, and the ways to move on from it.
/* global element, describeInFull, findOperation, firstEndingAfter, matcherOfText, matcherOfRow, matcherOfLines,
   matcherOfPart, countMatches, nextSpan, formatMoment, ROW */
/* exported Explorer */
"use strict";

class Explorer {
    /**
     * @param {Timeline} timeline
     * @param {Flames} flames
     * @param {?Flames} peaks
     */
    constructor(timeline, flames, peaks) {
        this.flames = flames;
        this.graphs = peaks ? [flames, peaks] : [flames];
        /** The id of the section that the reader used last. */
        this.section = "timeline";
        this.timeline = timeline;
        this.trace = timeline.trace;
        this.company = timeline.company;
        this.chooser = /** @type {HTMLSelectElement} */ (element("beside"));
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
        if (this.company.beside !== this.company.usual) {
            address.set("beside", String(this.company.beside));
        }
        if (span && span.track.home.number) {
            address.set("of", String(span.track.home.number));
        }
        if (span && span.track.home.tracks.includes(span.track)) {
            if (span.track.kind === "stream") {
                address.set("op", String(span.track.ids[span.index]));
            } else {
                address.set("span", `${span.track.home.tracks.indexOf(span.track)}.${span.index}`);
            }
        } else if (span) {
            address.set("predicted", String(span.track.ids[span.index]));
        }
        address.set("top", String(Number((this.timeline.viewport.scrollTop / ROW).toFixed(2))));
        this.graphs.forEach((each) => each.saveIn(address));
        if (this.section.startsWith("stalls=")) {
            address.set("stalls", this.section.slice("stalls=".length));
        } else if (this.section !== "timeline") {
            address.set("at", this.section);
        }
        return address;
    }

    /** @param {boolean} [isNew] Whether the browser's Back should return to the view before. */
    save(isNew) {
        clearTimeout(this.saving);
        // A page in a notebook has no address of its own.
        if (location.protocol !== "about:") {
            history[isNew ? "pushState" : "replaceState"]({isSaved: true}, "", `#${this.address}`);
        }
    }

    /** @param {string} [section] */
    saveSoon(section = "timeline") {
        this.section = section;
        clearTimeout(this.saving);
        this.saving = setTimeout(() => this.save(), 200);
    }

    /** @param {boolean} scrolls Whether to bring what the address is about onto the screen. */
    restore(scrolls) {
        const address = new URLSearchParams(location.hash.slice(1));
        this.setBeside(this.company.usual);
        this.clear();
        this.timeline.frame(this.company.opening);
        this.timeline.scrollToGpus();
        this.graphs.forEach((each) => each.restore(address));
        this.go(address);
        clearTimeout(this.saving);
        if (this.graphs.some((each) => each.source.ids.section === address.get("at"))) {
            this.section = String(address.get("at"));
        }
        this.openStalls(address);
        if (scrolls && location.hash) {
            this.scrollToSection();
        }
    }

    /**
     * @param {URLSearchParams} address
     * @returns {boolean} Whether it names a kernel whose stalls the page holds.
     */
    openStalls(address) {
        const stalls = element(`stalls=${address.get("stalls")}`);
        if (stalls) {
            stalls.setAttribute("open", "");
            this.section = stalls.id;
        }
        return Boolean(stalls);
    }

    /** A long listing also scrolls to the line that matters most. */
    scrollToSection() {
        const section = element(this.section);
        const line = section.querySelector(".guilty");
        if (line) {
            line.scrollIntoView({block: "center"});
        }
        section.scrollIntoView();
    }

    /** @param {URLSearchParams} address What it leaves out stays as it is. */
    go(address) {
        const [from, to] = ["from", "to"].map((key) => Number(address.get(key)));
        const isPlaced = Number.isFinite(to - from) && from < to;
        const [track, index] = String(address.get("span")).split(".").map(Number);
        const home = this.company.traces[Number(address.get("of"))] || this.trace;
        if (address.has("beside")) {
            this.showRank(Number(address.get("beside")));
        }
        if (!this.company.shown.includes(home)) {
            this.showRank(Math.min(...home.tracks.map(({rank}) => rank === null ? Infinity : rank)));
        }
        if (address.has("finding")) {
            this.showFinding(Number(address.get("finding")));
        }
        for (const key of ["find", "row", "flame", "part"].filter((each) => address.get(each))) {
            this.search({[key]: String(address.get(key))});
            if (!isPlaced) {
                this.nextMatch(1, this.timeline.from);
            }
        }
        if (address.has("step")) {
            this.showStep(Number(address.get("step")));
        } else if (address.has("moment")) {
            this.showMoment(Number(address.get("moment")));
        } else if (address.has("op")) {
            this.showOperation(home, Number(address.get("op")), isPlaced);
        } else if (address.has("predicted") && this.finding) {
            this.show(findOperation(this.trace.findings[this.finding - 1].tracks, Number(address.get("predicted"))));
        } else if (home.tracks[track] && index in home.tracks[track].starts) {
            this.show({track: home.tracks[track], index});
        }
        if (isPlaced) {
            this.timeline.show(from, to);
        }
        if (address.has("beside")) {
            this.tellIfMissing(Number(address.get("beside")));
        }
        if (address.has("top")) {
            this.timeline.scrollToRow(Number(address.get("top")) || 0);
        }
    }

    /** @param {URLSearchParams} address */
    follow(address) {
        this.save();
        if (this.openStalls(address)) {
            this.save(true);
            this.scrollToSection();
            return;
        }
        if (address.has("finding")) {
            this.search({});
        }
        this.go(address);
        this.save(true);
        this.bringIntoView();
        this.timeline.canvas.focus({preventScroll: true});
    }

    /** Scrolls the page to the timeline and its panel, unless they are on the screen. */
    bringIntoView() {
        const boxes = ["tools", "viewport", "panel"].map((id) => element(id).getBoundingClientRect());
        const top = boxes[0].top;
        const bottom = Math.max(...boxes.map((box) => box.bottom));
        scrollBy(0, Math.min(top, Math.max(0, bottom - innerHeight)));
    }

    describe() {
        const span = this.selected;
        element("details").replaceChildren(...(span ? describeInFull(this.company, span) : []));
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
     * @param {Trace} home
     * @param {number} id
     * @param {boolean} [keepsArrow] That of a finding, if this is its example.
     */
    showOperation(home, id, keepsArrow) {
        const span = findOperation(home.tracks, id);
        const now = this.selected;
        if (!span) {
            element("found").textContent = `This page does not hold op ${id}.`;
        } else if (!(keepsArrow && now && now.track === span.track && now.index === span.index)) {
            this.show(span);
        }
    }

    /** @param {number} time It comes to the middle of a view as long as the one that the page opens on. */
    showMoment(time) {
        const {all} = this.timeline;
        const {from, to} = this.company.opening;
        this.clear();
        if (Number.isFinite(time)) {
            this.timeline.show(time - (to - from) / 2, time + (to - from) / 2);
            element("found").textContent = time >= all.from && time <= all.to
                ? `${formatMoment(time)} is in the middle.` : `The timeline does not reach ${formatMoment(time)}.`;
        }
    }

    /** @param {?number} rank */
    setBeside(rank) {
        this.company.beside = rank;
        this.chooser.value = String(rank);
        this.timeline.layOut(this.trace.findings[this.finding - 1] || null);
    }

    /** @param {number} rank It goes beside the page's own, if the page holds it. */
    showRank(rank) {
        const {ranks, holders, beside} = this.company;
        if (ranks && holders.has(rank) && rank !== ranks.own && rank !== beside) {
            this.select(null);
            this.setBeside(rank);
        }
        this.search(this.query);
        this.timeline.scrollToGpus();
    }

    /** @param {number} rank */
    tellIfMissing(rank) {
        const {ranks, holders} = this.company;
        const row = ranks && ranks.rows[rank];
        const holder = holders.get(rank);
        const streams = holder ? holder.tracks.filter((track) => track.kind === "stream" && track.rank === rank) : [];
        const isInView = streams.some((track) =>
            track.starts[0] <= this.timeline.to && track.ends[track.count - 1] >= this.timeline.from);
        if (row && !isInView) {
            element("found").textContent = `This page ${holder ? "holds no work of" : "does not hold"} ${row.name}` +
                `${holder ? " at this time" : ""}. For all of it: ktrace report ${row.path}`;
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

    /**
     * @param {Record<string, string>} query
     * @returns {{matcher: ?Matcher, text: string}} The text is for the search box.
     */
    interpret({find, row, flame, part}) {
        const share = part && document.querySelector(`.time a[href="#part=${CSS.escape(part)}"]`);
        const bar = flame && this.flames.pathTo(flame).pop();
        const name = row && document.querySelector(`td a[href="#row=${CSS.escape(row)}"]`);
        const byTrace = find ? this.company.traces.map((trace) => matcherOfText(trace, find)) : [];
        /** @type {(matcher: Matcher) => Matcher} */
        const inOwn = (matcher) => (track, index) => track.home === this.trace && matcher(track, index);
        return find ? {matcher: (track, index) => byTrace[track.home.number](track, index), text: find}
            : row ? {matcher: inOwn(matcherOfRow(this.trace, row)), text: (name && name.textContent) || ""}
            : bar ? {matcher: inOwn(matcherOfLines(bar.lines)), text: bar.name.replace(/`/g, "")}
            : share instanceof HTMLElement
                ? {matcher: inOwn(matcherOfPart(this.trace, share)), text: String(share.textContent)}
                : {matcher: null, text: ""};
    }

    /** @param {Record<string, string>} query Has one of "find", "row", "flame" and "part", or is empty. */
    search(query) {
        const {matcher, text} = this.interpret(this.query = query);
        if (this.box.value.trim() !== text) {
            this.box.value = text;
        }
        const streams = this.timeline.tracks.filter((track) => track.kind === "stream");
        const operations = matcher ? countMatches(streams, matcher) : 0;
        this.searched = operations ? streams : this.timeline.tracks;
        const count = operations || (matcher && countMatches(this.searched, matcher));
        const gaps = matcher && countMatches(this.searched.filter((track) => track.kind === "idle"), matcher);
        element("found").textContent = !matcher ? "" : !count ? "nothing found"
            : `${count} ${operations ? "operation" : gaps === count ? "gap" : "span"}${count > 1 ? "s" : ""}`;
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
        const tracks = this.timeline.tracks.filter((track) => track.kind === "idle");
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
            const streams = this.timeline.tracks.filter((track) => track.kind === "stream");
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
