// Puts the page together.
/* global Company, Timeline, Explorer, loadTrace, element, make, link, linkNames, chartSteps, chartRanks,
   countMatches, matcherOfRow, hideTip, followChart, followPointers, followKeys, followSearch, followLinks,
   followMemory, flamesOfTime, flamesOfPeaks */
"use strict";

/** @param {HTMLTableElement} table */
function makeSortable(table) {
    const headings = [...table.rows[0].cells];
    headings.forEach((heading, column) => heading.addEventListener("click", () => {
        const rows = [...table.tBodies[0].rows];
        const isNumber = rows.some((row) => row.cells[column].dataset.value);
        const before = heading.getAttribute("aria-sort");
        const descends = before ? before === "ascending" : isNumber;
        rows.sort((first, second) => {
            const [a, b] = (descends ? [second, first] : [first, second]).map((row) => row.cells[column]);
            return isNumber
                ? Number(a.dataset.value) - Number(b.dataset.value)
                : String(a.textContent).localeCompare(String(b.textContent));
        });
        table.tBodies[0].append(...rows);
        headings.forEach((each) => each.removeAttribute("aria-sort"));
        heading.setAttribute("aria-sort", descends ? "descending" : "ascending");
    }));
}

/** @param {Timeline} timeline */
function fillLegend(timeline) {
    const {kinds, causes} = timeline.palette;
    /** @type {[string, Brush][]} */
    const entries = [["copy", kinds.copy], ["fill", kinds.fill], ["CUDA call", kinds.calls]];
    for (const [kind, name] of new Map(timeline.trace.labels.states.map((label) => [String(label.kind), label.name]))) {
        entries.push([`thread: ${name}`, kinds[kind]]);
    }
    if (timeline.trace.labels.readings.some((label) => label.kind === "throttled")) {
        entries.push(["clock: throttled", kinds.throttled]);
    }
    for (const [cause, brush] of causes) {
        entries.push([`idle: ${timeline.trace.labels.idle[cause].name}`, brush]);
    }
    if (timeline.causes.length > causes.size) {
        entries.push(["idle: other", kinds.other]);
    }
    element("legend").replaceChildren(make("span", "", "Each kernel has its own colour."), " ");
    for (const [name, brush] of entries) {
        const swatch = document.createElement("canvas");
        swatch.width = swatch.height = 12;
        const context = /** @type {CanvasRenderingContext2D} */ (swatch.getContext("2d"));
        context.fillStyle = brush.fill;
        context.fillRect(0, 0, 12, 12);
        element("legend").append(make("span", "", swatch, name), " ");
    }
    if (countMatches(timeline.trace.tracks, matcherOfRow(timeline.trace, "data"))) {
        element("legend").append(make("span", "", "\u25bc ", link({row: "data"}, "waits that carry data")), " ");
    }
    if (timeline.company.before) {
        element("legend").append(make("span", "", "The run before is moved so that it lines up with this one " +
            "at the start of the view that the page opens on."), " ");
    }
    if (timeline.company.collectives.size) {
        element("legend").append(make("span", "", "\u250a joins two ranks' kernels in one collective"), " ");
    }
    if (timeline.trace.unit > 1) {
        element("legend").append(`Times are rounded to ${timeline.trace.unit} ns.`);
    }
}

/** Gives each row of a GPU's table the colour of its part of that GPU's bar. */
function keyTimeTables() {
    for (const device of document.querySelectorAll("section.device")) {
        const parts = document.querySelectorAll(`.time.own[data-gpu="${device.getAttribute("data-gpu")}"] a`);
        const rows = device.querySelectorAll("tr");
        parts.forEach((part, at) => rows[at + 1].cells[2].prepend(make("i", part.className)));
    }
}

/** @param {Explorer} explorer */
function fillChooser({chooser, company}) {
    const {ranks, holders} = company;
    const others = [...holders.keys()].filter((rank) => ranks && rank !== ranks.own).sort((a, b) => a - b);
    chooser.append(...others.map((rank) => new Option(`beside ${company.nameOf(rank)}`, String(rank))));
    chooser.hidden = !others.length;
}

/** @param {() => void} recolour */
function followTheme(recolour) {
    const prefersDark = matchMedia("(prefers-color-scheme: dark)");
    const root = document.documentElement;
    prefersDark.addEventListener("change", recolour);
    element("theme").hidden = false;
    element("theme").addEventListener("click", () => {
        const isDark = root.className ? root.className === "dark" : prefersDark.matches;
        root.className = isDark ? "light" : "dark";
        recolour();
    });
}

/** @returns {Promise<Explorer>} */
async function start() {
    for (const table of document.querySelectorAll("table.sorts")) {
        makeSortable(/** @type {HTMLTableElement} */ (table));
    }
    keyTimeTables();
    const company = new Company(await Promise.all([...document.querySelectorAll("script.data")].map(
        (script, number) => loadTrace(String(script.textContent), number))));
    const trace = company.own;
    for (const text of document.querySelectorAll(".verdict, #findings, #job > p, #diff > p:not(.key)")) {
        linkNames(trace, text);
    }
    // A summary's click opens it, so its name gets no link.
    for (const heading of document.querySelectorAll("#stalls summary p")) {
        const text = /** @type {Text} */ (heading.lastChild);
        const end = text.data.lastIndexOf("`");
        text.replaceWith(make("code", "", text.data.slice(1, end)), text.data.slice(end + 1));
    }
    const timeline = new Timeline(company, /** @type {HTMLCanvasElement} */ (element("canvas")), element("viewport"));
    const flames = flamesOfTime(trace);
    const peaks = flamesOfPeaks();
    const explorer = new Explorer(timeline, flames, peaks);
    if (peaks) {
        peaks.onChange = () => explorer.saveSoon("peaks");
    }
    flames.onChange = () => {
        explorer.search(explorer.query);
        explorer.saveSoon("flames");
    };
    const charts = [chartSteps(timeline), chartRanks(timeline)].flatMap((chart) => chart ? [chart] : []);
    const redraw = () => {
        timeline.redraw();
        charts.forEach((chart) => chart.draw());
    };
    timeline.onMove = () => {
        hideTip();
        explorer.saveSoon();
        charts.forEach((chart) => chart.draw());
    };
    new ResizeObserver(() => requestAnimationFrame(redraw)).observe(timeline.viewport);
    timeline.viewport.addEventListener("scroll", () => timeline.followScroll());
    followTheme(() => {
        timeline.recolour();
        fillLegend(timeline);
        redraw();
    });
    charts.forEach((chart) => followChart(explorer, chart));
    for (const follow of [followPointers, followKeys, followSearch, followLinks, followMemory]) {
        follow(explorer);
    }
    element("tools").classList.toggle("stepless", !trace.tracks.some((track) => track.kind === "steps"));
    fillChooser(explorer);
    fillLegend(timeline);
    redraw();
    explorer.restore(true);
    return explorer;
}

Object.assign(window, {ready: start()});
