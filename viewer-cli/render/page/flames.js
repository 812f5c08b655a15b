// Flame graphs of the stacks that `export --format folded` writes.
/* global element, make, link, formatDuration */
/* exported showFlames */
"use strict";

/** @typedef {{name: string, ns: number, parent: ?Flame, children: Map<string, Flame>}} Flame */

const FLAME_TITLES = new Map([["gpu", "GPU time"], ["idle", "Idle time"], ["one-off", "Idle time in one-off phases"]]);
const THINNEST_FLAME = 0.003;

/**
 * @param {Trace} trace
 * @param {boolean} withLibraries
 * @returns {Flame} Its children are the graphs.
 */
function growFlames(trace, withLibraries) {
    const own = new Set(trace.frames.filter((frame) => frame.own).map((frame) => frame.text));
    /** @type {Flame} */
    const top = {name: "", ns: 0, parent: null, children: new Map()};
    for (const line of trace.folded.split("\n").filter(Boolean)) {
        const split = line.lastIndexOf(" ");
        const names = line.slice(0, split).split(";");
        const keepsAll = withLibraries || !names.some((name) => own.has(name));
        let parent = top;
        for (const name of names.filter((each, at) => keepsAll || !at || at === names.length - 1 || own.has(each))) {
            const flame = parent.children.get(name) || {name, ns: 0, parent, children: new Map()};
            parent.children.set(name, flame);
            flame.ns += Number(line.slice(split));
            parent = flame;
        }
    }
    return top;
}

/**
 * @param {Flame} flame
 * @returns {string} What finds it on the timeline. A copy goes by its line, and idle time by its cause.
 */
function searchForFlame(flame) {
    if (flame.children.size) {
        return flame.name;
    }
    const isCopy = /^an? /.test(flame.name) && flame.parent;
    return isCopy ? isCopy.name : flame.name.replace(/^`|(\.\.\.)?`$|^([\w-]+),.*/g, "$2");
}

/**
 * @param {HTMLElement} holder
 * @param {Flame} root
 * @param {Flame} focus It and its callers take the full width.
 */
function drawFlames(holder, root, focus) {
    /** @type {Flame[]} */
    const path = [];
    for (let flame = focus; flame !== root && flame.parent; flame = flame.parent) {
        path.push(flame);
    }
    /** @type {(flame: Flame) => string} */
    const sizeOf = (flame) => `${formatDuration(flame.ns)}, ${(100 * flame.ns / root.ns).toFixed(1)}%`;
    /** @type {(flame: Flame, share: number) => HTMLElement} */
    const draw = (flame, share) => {
        const name = flame === root ? "all" : flame.name.replace(/`/g, "");
        const bar = make("button", flame.children.size ? "" : `leaf ${root.name}`, name);
        bar.title = `${name}\n${sizeOf(flame)}`;
        bar.addEventListener("click", () => drawFlames(holder, root, flame));
        const next = path.find((each) => each.parent === flame);
        const children = next ? [draw(next, 1)] : [...flame.children.values()]
            .filter((child) => child.ns >= THINNEST_FLAME * focus.ns)
            .sort((a, b) => b.ns - a.ns).map((child) => draw(child, child.ns / flame.ns));
        const box = make("div", "flame", bar, ...children);
        box.style.width = `${100 * share}%`;
        return box;
    };
    const caption = focus === root ? [] : [
        make("p", "", `${sizeOf(focus)}: `, link({find: searchForFlame(focus)}, `${focus.name} on the timeline`))];
    holder.replaceChildren(make("h3", "", `${FLAME_TITLES.get(root.name)}: ${formatDuration(root.ns)}`),
        draw(root, 1), ...caption);
}

/** @param {Trace} trace */
function showFlames(trace) {
    const box = /** @type {HTMLInputElement} */ (element("libraries"));
    const show = () => {
        const roots = growFlames(trace, box.checked).children;
        element("graphs").replaceChildren(...[...FLAME_TITLES.keys()].flatMap((name) => {
            const root = roots.get(name);
            const holder = make("div", "graph");
            if (root) {
                drawFlames(holder, root, root);
            }
            return root ? [holder] : [];
        }));
    };
    box.addEventListener("change", show);
    element("flames").hidden = false;
    show();
}
