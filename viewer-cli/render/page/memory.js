// The flame graphs of each GPU's peak, and the ways from its memory to the timeline.
/* global Flames, element, linkNames, countMatches, matcherOfText */
/* exported flamesOfPeaks, followMemory */
"use strict";

/**
 * @param {number} bytes
 * @returns {string} As the commands write it.
 */
function formatBytes(bytes) {
    const units = ["B", "KiB", "MiB", "GiB", "TiB"];
    const power = Math.min(units.length - 1, Math.floor(Math.log2(Math.max(bytes, 1)) / 10));
    const value = bytes / 1024 ** power;
    const decimals = Number.isInteger(value) ? 0 : value < 9.995 ? 2 : Number(value < 99.95);
    // C rounds a tie to the even digit, and toFixed rounds it up.
    const scaled = value * 10 ** decimals;
    return `${(scaled % 2 === 0.5 ? Math.floor(scaled) / 10 ** decimals : value).toFixed(decimals)} ${units[power]}`;
}

/** @returns {?Flames} */
function flamesOfPeaks() {
    if (!element("peaks")) {
        return null;
    }
    const [stacks, marked] = ["stacks", "names"].map(
        (key) => String(element("peaks").dataset[key]).split("\n").filter(Boolean));
    const lines = stacks.map((stack) => {
        const [size, ...numbers] = stack.split(" ").map(Number);
        return {size, names: numbers.map((number) => marked[number].slice(1))};
    });
    return new Flames({
        lines,
        own: new Set(marked.filter((name) => name.startsWith("+")).map((name) => name.slice(1))),
        endsInWork: false,
        titles: new Map(lines.map(({names: [gpu]}) => [gpu, `Live at the peak of ${gpu}`])),
        format: formatBytes,
        caption: (flame, name) => name,
        ids: {section: "peaks", box: "peak-libraries", graphs: "peak-graphs"},
        keys: {libraries: "peak-libraries", zoom: "peak"},
    });
}

/** @param {Explorer} explorer */
function followMemory(explorer) {
    const {trace} = explorer;
    for (const line of document.querySelectorAll("#memory .held")) {
        linkNames(trace, line);
        // A line can allocate outside the time that the timeline holds.
        for (const link of line.querySelectorAll("a")) {
            if (!countMatches(trace.tracks, matcherOfText(trace, String(link.textContent)))) {
                link.replaceWith(...link.childNodes);
            }
        }
    }
    for (const chart of document.querySelectorAll(".allocated")) {
        const [from, to] = ["data-from", "data-to"].map((key) => Number(chart.getAttribute(key)));
        const picture = /** @type {SVGElement} */ (chart.querySelector("svg"));
        picture.style.cursor = "pointer";
        picture.addEventListener("click", (event) => {
            const box = picture.getBoundingClientRect();
            const time = from + (to - from) * (event.clientX - box.left) / box.width;
            explorer.follow(new URLSearchParams({moment: time.toFixed(0)}));
        });
    }
}
