// Flame graphs of the stacks that `export --format folded` writes.
/* global element, make, link, formatDuration */
/* exported Flames */
"use strict";

/**
 * @typedef {object} Flame
 * @property {string} id A line that runs through it and its place in that line, as "12.3".
 * @property {string} name
 * @property {number} ns
 * @property {number[]} lines All that run through it.
 * @property {?Flame} parent
 * @property {Map<string, Flame>} children
 */

const FLAME_TITLES = new Map([["gpu", "GPU time"], ["idle", "Idle time"], ["one-off", "Idle time in one-off phases"]]);
const THINNEST_FLAME = 0.003;

class Flames {
    /** @param {Trace} trace */
    constructor(trace) {
        this.lines = trace.folded.split("\n").filter(Boolean);
        this.own = new Set(trace.frames.filter((frame) => frame.own).map((frame) => frame.text));
        this.box = /** @type {HTMLInputElement} */ (element("libraries"));
        this.hasLibraries = this.box.checked = false;
        this.top = this.grow();
        /** @type {Map<Flame, Flame>} What each graph is zoomed in on, by its root. */
        this.focus = new Map();
        /** Called when the reader has changed what they show. */
        this.onChange = () => {};
        this.box.addEventListener("change", () => {
            this.show(this.box.checked, this.zooms);
            this.onChange();
        });
        element("flames").hidden = false;
    }

    /**
     * @param {string} line
     * @returns {{name: string, at: number}[]} Those of its names that get a bar.
     */
    barsOf(line) {
        const names = line.slice(0, line.lastIndexOf(" ")).split(";");
        const keepsAll = this.hasLibraries || !names.some((name) => this.own.has(name));
        return names.map((name, at) => ({name, at}))
            .filter(({name, at}) => keepsAll || !at || at === names.length - 1 || this.own.has(name));
    }

    /** @returns {Flame} Its children are the graphs. */
    grow() {
        /** @type {Flame} */
        const top = {id: "", name: "", ns: 0, lines: [], parent: null, children: new Map()};
        this.lines.forEach((line, number) => {
            let parent = top;
            for (const {name, at} of this.barsOf(line)) {
                /** @type {Flame} */
                const flame = parent.children.get(name) ||
                    {id: `${number}.${at}`, name, ns: 0, lines: [], parent, children: new Map()};
                parent.children.set(name, flame);
                flame.ns += Number(line.slice(line.lastIndexOf(" ")));
                flame.lines.push(number);
                parent = flame;
            }
        });
        return top;
    }

    /**
     * @param {string} id
     * @returns {Flame[]} From its graph's root down to it, or to its nearest caller that has a bar.
     */
    pathTo(id) {
        const [number, depth] = id.split(".").map(Number);
        const bars = number in this.lines ? this.barsOf(this.lines[number]).filter(({at}) => at <= depth) : [];
        let flame = this.top;
        return bars.map(({name}) => flame = /** @type {Flame} */ (flame.children.get(name)));
    }

    /** @returns {string[]} */
    get zooms() {
        return [...this.focus].filter(([root, flame]) => root !== flame).map(([, flame]) => flame.id);
    }

    /**
     * @param {boolean} hasLibraries
     * @param {string[]} zooms
     */
    show(hasLibraries, zooms) {
        this.box.checked = hasLibraries;
        if (hasLibraries !== this.hasLibraries) {
            this.hasLibraries = hasLibraries;
            this.top = this.grow();
        }
        const paths = zooms.map((id) => this.pathTo(id)).filter((path) => path.length);
        this.focus = new Map(paths.map((path) => [path[0], path[path.length - 1]]));
        element("graphs").replaceChildren(...[...FLAME_TITLES.keys()].flatMap((name) => {
            const root = this.top.children.get(name);
            return root ? [this.draw(make("div", "graph"), root)] : [];
        }));
    }

    /**
     * The focus and its callers take the full width.
     * @param {HTMLElement} holder
     * @param {Flame} root
     * @returns {HTMLElement} The holder.
     */
    draw(holder, root) {
        const focus = this.focus.get(root) || root;
        const path = this.pathTo(focus.id);
        /** @type {(flame: Flame) => string} */
        const sizeOf = (flame) => `${formatDuration(flame.ns)}, ${(100 * flame.ns / root.ns).toFixed(1)}%`;
        /** @type {(flame: Flame) => string} */
        const nameOf = (flame) => flame === root ? "all" : flame.name.replace(/`/g, "");
        /** @type {(flame: Flame, share: number) => HTMLElement} */
        const drawBar = (flame, share) => {
            const bar = make("button", flame.children.size ? "" : `leaf ${root.name}`, nameOf(flame));
            bar.title = `${nameOf(flame)}\n${sizeOf(flame)}`;
            bar.addEventListener("click", () => {
                this.focus.set(root, flame);
                this.draw(holder, root);
                this.onChange();
            });
            const next = path.find((each) => each.parent === flame);
            const children = next ? [drawBar(next, 1)] : [...flame.children.values()]
                .filter((child) => child.ns >= THINNEST_FLAME * focus.ns)
                .sort((a, b) => b.ns - a.ns).map((child) => drawBar(child, child.ns / flame.ns));
            const box = make("div", "flame", bar, ...children);
            box.style.width = `${100 * share}%`;
            return box;
        };
        const address = {flame: focus.id, ...(this.hasLibraries ? {libraries: "1"} : {})};
        const caption = focus === root ? []
            : [make("p", "", `${sizeOf(focus)}: `, link(address, `${nameOf(focus)} on the timeline`))];
        holder.replaceChildren(make("h3", "", `${FLAME_TITLES.get(root.name)}: ${formatDuration(root.ns)}`),
            drawBar(root, 1), ...caption);
        return holder;
    }
}
