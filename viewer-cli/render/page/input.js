// The mouse, fingers and keys.
/* global element, describeBriefly */
/* exported hideTip, followChart, followPointers, followKeys, followSearch, followLinks */
"use strict";

function hideTip() {
    element("tip").hidden = true;
}

/**
 * @param {PointerEvent} event
 * @param {?string} text
 */
function showTip(event, text) {
    const tip = element("tip");
    tip.hidden = !text || event.pointerType === "touch";
    tip.textContent = text;
    tip.style.left = "0";
    tip.style.left = `${Math.max(0, Math.min(event.clientX + 12, innerWidth - tip.offsetWidth - 20))}px`;
    tip.style.top = `${Math.min(event.clientY + 16, innerHeight - tip.offsetHeight)}px`;
}

/**
 * @param {Explorer} explorer
 * @param {Chart} chart
 */
function followChart(explorer, {canvas, at}) {
    canvas.addEventListener("pointerleave", hideTip);
    canvas.addEventListener("pointermove", (event) => {
        const cell = at(event.offsetX, event.offsetY);
        showTip(event, cell && cell.text);
    });
    canvas.addEventListener("click", (event) => {
        const cell = at(event.offsetX, event.offsetY);
        if (cell) {
            explorer.follow(new URLSearchParams(cell.address));
        }
    });
}

/** @param {Explorer} explorer */
function followPointers(explorer) {
    const timeline = explorer.timeline;
    const canvas = timeline.canvas;
    /** @type {Map<number, {x: number, y: number}>} */
    const pressed = new Map();
    let dragged = 0;
    canvas.addEventListener("pointerdown", (event) => {
        canvas.setPointerCapture(event.pointerId);
        dragged = pressed.size ? Infinity : 0;
        pressed.set(event.pointerId, {x: event.offsetX, y: event.offsetY});
    });
    for (const type of /** @type {const} */ (["pointerup", "pointercancel"])) {
        canvas.addEventListener(type, (event) => pressed.delete(event.pointerId));
    }
    canvas.addEventListener("pointermove", (event) => {
        const before = pressed.get(event.pointerId);
        const now = {x: event.offsetX, y: event.offsetY};
        if (!before) {
            const span = timeline.spanAt(now.x, now.y);
            showTip(event, span && describeBriefly(span).join("\n"));
            return;
        }
        const other = [...pressed.values()].find((point) => point !== before);
        pressed.set(event.pointerId, now);
        dragged += Math.abs(before.x - now.x);
        if (other) {
            const [was, is] = [before, now].map(({x, y}) => Math.max(10, Math.hypot(x - other.x, y - other.y)));
            timeline.zoom(was / is, other.x);
        } else {
            timeline.pan(before.x - now.x);
        }
    });
    canvas.addEventListener("pointerleave", hideTip);
    canvas.addEventListener("click", (event) => {
        if (dragged < 4) {
            explorer.select(timeline.spanAt(event.offsetX, event.offsetY));
            // In a narrow window the panel lies below the timeline.
            if (explorer.selected && element("panel").offsetTop > element("viewport").offsetTop + canvas.offsetHeight) {
                explorer.bringIntoView();
            }
        }
    });
    // Over the rows' names, the wheel scrolls as usual. A touchpad's pinch comes as the wheel with Ctrl.
    canvas.addEventListener("wheel", (event) => {
        if (event.offsetX >= timeline.gutter) {
            event.preventDefault();
            const pixels = event.deltaMode ? 30 : 1;
            timeline.pan(event.deltaX * pixels);
            timeline.zoom(Math.exp(event.deltaY * pixels / (event.ctrlKey ? 100 : 400)), event.offsetX);
        }
    }, {passive: false});
    document.addEventListener("scroll", hideTip, true);
}

/** @param {Explorer} explorer */
function followKeys(explorer) {
    const timeline = explorer.timeline;
    /** @type {[string, () => void][]} */
    const actions = [
        ["w W + =", () => timeline.zoom(1 / 1.5)],
        ["s S -", () => timeline.zoom(1.5)],
        ["a A ArrowLeft", () => timeline.pan(-timeline.width / 6)],
        ["d D ArrowRight", () => timeline.pan(timeline.width / 6)],
        ["0", () => timeline.showAll()],
        ["n N", () => explorer.nextStep(1)],
        ["p P", () => explorer.nextStep(-1)],
        ["g", () => explorer.nextGap(1)],
        ["G", () => explorer.nextGap(-1)],
        [".", () => explorer.nextInRow(1)],
        [",", () => explorer.nextInRow(-1)],
        ["ArrowDown", () => explorer.nextRow(1)],
        ["ArrowUp", () => explorer.nextRow(-1)],
        ["b B", () => explorer.show(timeline.selected[1])],
        ["/", () => {
            explorer.box.focus();
            explorer.box.select();
        }],
        ["Escape", () => explorer.clear()],
    ];
    const byKey = new Map(actions.flatMap(([keys, action]) => keys.split(" ").map((key) => [key, action])));
    document.addEventListener("keydown", (event) => {
        const action = byKey.get(event.key);
        const isTyped = [explorer.box, explorer.chooser].some((each) => each === event.target) &&
            event.key !== "Escape";
        const scrolls = /Up|Down/.test(event.key) && event.target !== timeline.canvas;
        if (event.key === "Enter" && event.target === timeline.canvas) {
            explorer.nextMatch(event.shiftKey ? -1 : 1);
            explorer.bringIntoView();
        } else if (action && !isTyped && !scrolls && !event.ctrlKey && !event.metaKey && !event.altKey) {
            event.preventDefault();
            explorer.box.blur();
            action();
            if (event.key !== "Escape") {
                explorer.bringIntoView();
            }
        }
    });
    for (const button of element("tools").querySelectorAll("button")) {
        button.addEventListener("click", byKey.get(String(button.dataset.key)) || hideTip);
    }
}

/** @param {Explorer} explorer */
function followSearch(explorer) {
    const box = explorer.box;
    const numbered = () => /^(op|step|request) +(\d+)$/i.exec(box.value.trim());
    box.addEventListener("input", () => {
        const text = box.value;
        explorer.search(text.trim() && !numbered() ? {find: text.trim()} : {});
        if (box.value !== text) {
            box.value = text;
        }
        explorer.bringIntoView();
    });
    box.addEventListener("keydown", (event) => {
        if (event.key !== "Enter") {
            return;
        }
        const named = numbered();
        const before = explorer.selected;
        if (named) {
            explorer.go(new URLSearchParams({[/op/i.test(named[1]) ? "op" : "step"]: named[2]}));
        } else {
            explorer.nextMatch(event.shiftKey ? -1 : 1);
        }
        explorer.bringIntoView();
        // A search that found nothing leaves the keys in the box, so that its text can be corrected.
        if (explorer.selected !== before) {
            explorer.timeline.canvas.focus({preventScroll: true});
        }
    });
}

/** @param {Explorer} explorer */
function followLinks(explorer) {
    document.addEventListener("click", (event) => {
        const link = event.target instanceof Element && event.target.closest("a");
        if (link && !event.ctrlKey && !event.metaKey) {
            event.preventDefault();
            explorer.follow(new URLSearchParams(String(link.getAttribute("href")).slice(1)));
        }
    });
    explorer.chooser.addEventListener("change", () => {
        explorer.follow(new URLSearchParams({beside: explorer.chooser.value}));
    });
    // Back and Forward restore the page's own scrolling. An address that was pasted has none.
    addEventListener("popstate", (event) => explorer.restore(!event.state));
}
