// Connects the page's elements to the timeline.
/* global GUTTER, Timeline, loadTrace */
/* exported ready */
"use strict";

/**
 * @param {string} id
 * @returns {HTMLElement}
 */
function element(id) {
    return /** @type {HTMLElement} */ (document.getElementById(id));
}

function makeKernelsSortable() {
    const table = /** @type {HTMLTableElement} */ (element("kernels"));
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
    const entries = [["kernel", kinds.kernel], ["copy", kinds.copy], ["fill", kinds.fill], ["CUDA call", kinds.calls]];
    for (const [cause, brush] of causes) {
        entries.push([`idle: ${timeline.trace.labels.idle[cause].name}`, brush]);
    }
    if (timeline.causes.length > causes.size) {
        entries.push(["idle: other", kinds.other]);
    }
    element("legend").replaceChildren(...entries.flatMap(([name, brush]) => {
        const swatch = document.createElement("canvas");
        swatch.width = swatch.height = 12;
        const context = /** @type {CanvasRenderingContext2D} */ (swatch.getContext("2d"));
        context.fillStyle = brush.fill;
        context.fillRect(0, 0, 12, 12);
        const entry = document.createElement("span");
        entry.append(swatch, name);
        return [entry, " "];
    }));
    if (timeline.trace.unit > 1) {
        element("legend").append(`Times are rounded to ${timeline.trace.unit} ns.`);
    }
}

/** @param {Timeline} timeline */
function followTheme(timeline) {
    const prefersDark = matchMedia("(prefers-color-scheme: dark)");
    const root = document.documentElement;
    prefersDark.addEventListener("change", () => timeline.recolour());
    element("theme").hidden = false;
    element("theme").addEventListener("click", () => {
        const isDark = root.className ? root.className === "dark" : prefersDark.matches;
        root.className = isDark ? "light" : "dark";
        timeline.recolour();
    });
}

/**
 * @param {Timeline} timeline
 * @param {PointerEvent} event
 */
function showTip(timeline, event) {
    const span = timeline.spanAt(event.offsetX, event.offsetY);
    const tip = element("tip");
    tip.hidden = !span;
    tip.textContent = span && timeline.describe(span).join("\n");
    tip.style.left = `${Math.max(0, Math.min(event.clientX + 12, innerWidth - 400))}px`;
    tip.style.top = `${Math.min(event.clientY + 16, innerHeight - tip.offsetHeight)}px`;
}

/** @param {Timeline} timeline */
function followMouse(timeline) {
    const canvas = timeline.canvas;
    let lastX = 0;
    let dragged = 0;
    canvas.addEventListener("pointerdown", (event) => {
        canvas.setPointerCapture(event.pointerId);
        lastX = event.clientX;
        dragged = 0;
    });
    canvas.addEventListener("pointermove", (event) => {
        if (canvas.hasPointerCapture(event.pointerId)) {
            timeline.pan(lastX - event.clientX);
            dragged += Math.abs(lastX - event.clientX);
            lastX = event.clientX;
        }
        showTip(timeline, event);
    });
    canvas.addEventListener("pointerleave", () => {
        element("tip").hidden = true;
    });
    canvas.addEventListener("click", (event) => {
        if (dragged < 4) {
            const span = timeline.spanAt(event.offsetX, event.offsetY);
            timeline.pick(span);
            element("caption").textContent = span && timeline.describe(span).join("; ");
        }
    });
    // Over the rows' names, the wheel scrolls as usual.
    canvas.addEventListener("wheel", (event) => {
        if (event.offsetX >= GUTTER) {
            event.preventDefault();
            const pixels = event.deltaMode ? 30 : 1;
            timeline.pan(event.deltaX * pixels);
            timeline.zoom(Math.exp(event.deltaY * pixels / 400), event.offsetX);
        }
    }, {passive: false});
}

/** @param {Timeline} timeline */
function followKeys(timeline) {
    /** @type {[string[], () => void][]} */
    const actions = [
        [["w", "+", "="], () => timeline.zoom(1 / 1.5)],
        [["s", "-"], () => timeline.zoom(1.5)],
        [["a", "arrowleft"], () => timeline.pan(-timeline.width / 6)],
        [["d", "arrowright"], () => timeline.pan(timeline.width / 6)],
        [["0"], () => timeline.showAll()],
        [["escape"], () => timeline.pick(null)],
    ];
    document.addEventListener("keydown", (event) => {
        const action = actions.find(([keys]) => keys.includes(event.key.toLowerCase()));
        if (action && !event.ctrlKey && !event.metaKey && !event.altKey) {
            event.preventDefault();
            action[1]();
        }
    });
}

/** @param {Timeline} timeline */
function followFindings(timeline) {
    const items = [...document.querySelectorAll(".finding")];
    items.forEach((item, rank) => item.addEventListener("click", () => {
        items.forEach((each) => each.classList.toggle("chosen", each === item));
        element("caption").textContent = item.children[0].textContent;
        timeline.showFinding(timeline.trace.findings[rank]);
        element("timeline").scrollIntoView({block: "nearest"});
        timeline.canvas.focus({preventScroll: true});
    }));
}

/** @returns {Promise<Timeline>} */
async function start() {
    makeKernelsSortable();
    const trace = await loadTrace(String(element("data").textContent));
    const canvas = /** @type {HTMLCanvasElement} */ (element("canvas"));
    const timeline = new Timeline(trace, canvas, element("viewport"));
    new ResizeObserver(() => timeline.redraw()).observe(timeline.viewport);
    timeline.viewport.addEventListener("scroll", () => timeline.redraw());
    for (const follow of [fillLegend, followTheme, followMouse, followKeys, followFindings]) {
        follow(timeline);
    }
    return timeline;
}

const ready = start();
ready.catch((error) => {
    element("caption").textContent = `This browser cannot draw the timeline: ${error}`;
});
