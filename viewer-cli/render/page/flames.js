// Flame graphs of stacks, such as those that `export --format folded` writes.
/* global element, make, link, formatDuration */
/* exported Flames, flamesOfTime */
"use strict";

/**
 * @typedef {object} Flame
 * @property {string} id A line that runs through it and its place in that line, as "12.3".
 * @property {string} name
 * @property {number} size
 * @property {number[]} lines All that run through it.
 * @property {?Flame} parent
 * @property {Map<string, Flame>} children
 */

/**
 * @typedef {object} FlameSource
 * @property {{names: string[], size: number}[]} lines The first name is that of a graph.
 * @property {Set<string>} own The names that are of the program's own code.
 * @property {boolean} endsInWork Whether a line's last name is not a frame, and always gets a bar.
 * @property {Map<string, string>} titles By graph, in their order.
 * @property {(size: number) => string} format
 * @property {(flame: Flame, name: string, hasLibraries: boolean) => Node | string} caption Of one that is zoomed in on.
 * @property {{section: string, box: string, graphs: string}} ids Those of its elements.
 * @property {{libraries: string, zoom: string}} keys Those that it has in the page's address.
 */

const THINNEST_FLAME = 0.003;

class Flames {
    /** @param {FlameSource} source */
    constructor(source) {
        this.source = source;
        this.lines = source.lines;
        this.box = /** @type {HTMLInputElement} */ (element(source.ids.box));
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
        element(source.ids.section).hidden = false;
    }

    /** @param {URLSearchParams} address */
    saveIn(address) {
        if (this.hasLibraries) {
            address.set(this.source.keys.libraries, "1");
        }
        this.zooms.forEach((id) => address.append(this.source.keys.zoom, id));
    }

    /** @param {URLSearchParams} address */
    restore(address) {
        this.show(address.has(this.source.keys.libraries), address.getAll(this.source.keys.zoom));
    }

    /**
     * @param {{names: string[]}} line
     * @returns {{name: string, at: number}[]} Those of its names that get a bar.
     */
    barsOf({names}) {
        const {own, endsInWork} = this.source;
        const keepsAll = this.hasLibraries || !names.some((name) => own.has(name));
        return names.map((name, at) => ({name, at}))
            .filter(({name, at}) => keepsAll || !at || (endsInWork && at === names.length - 1) || own.has(name));
    }

    /** @returns {Flame} Its children are the graphs. */
    grow() {
        /** @type {Flame} */
        const top = {id: "", name: "", size: 0, lines: [], parent: null, children: new Map()};
        this.lines.forEach((line, number) => {
            let parent = top;
            for (const {name, at} of this.barsOf(line)) {
                /** @type {Flame} */
                const flame = parent.children.get(name) ||
                    {id: `${number}.${at}`, name, size: 0, lines: [], parent, children: new Map()};
                parent.children.set(name, flame);
                flame.size += line.size;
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
        element(this.source.ids.graphs).replaceChildren(...[...this.source.titles.keys()].flatMap((name) => {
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
        const {format, titles, caption} = this.source;
        const focus = this.focus.get(root) || root;
        const path = this.pathTo(focus.id);
        /** @type {(flame: Flame) => string} */
        const sizeOf = (flame) => `${format(flame.size)}, ${(100 * flame.size / root.size).toFixed(1)}%`;
        /** @type {(flame: Flame) => string} */
        const nameOf = (flame) => flame === root ? "all" : flame.name.replace(/`/g, "");
        /** @type {(flame: Flame, share: number) => HTMLElement} */
        const drawBar = (flame, share) => {
            const leaf = root.name === "gpu" ? "leaf gpu" : "leaf";
            const bar = make("button", flame.children.size ? "" : leaf, nameOf(flame));
            bar.title = `${nameOf(flame)}\n${sizeOf(flame)}`;
            bar.addEventListener("click", () => {
                this.focus.set(root, flame);
                this.draw(holder, root);
                this.onChange();
            });
            const next = path.find((each) => each.parent === flame);
            const children = next ? [drawBar(next, 1)] : [...flame.children.values()]
                .filter((child) => child.size >= THINNEST_FLAME * focus.size)
                .sort((a, b) => b.size - a.size).map((child) => drawBar(child, child.size / flame.size));
            const box = make("div", "flame", bar, ...children);
            box.style.width = `${100 * share}%`;
            return box;
        };
        const below = focus === root ? []
            : [make("p", "", `${sizeOf(focus)}: `, caption(focus, nameOf(focus), this.hasLibraries))];
        holder.replaceChildren(make("h3", "", `${titles.get(root.name)}: ${format(root.size)}`),
            drawBar(root, 1), ...below);
        return holder;
    }
}

/**
 * @param {Trace} trace
 * @returns {Flames}
 */
function flamesOfTime(trace) {
    return new Flames({
        lines: trace.folded.split("\n").filter(Boolean).map((line) => {
            const end = line.lastIndexOf(" ");
            return {names: line.slice(0, end).split(";"), size: Number(line.slice(end))};
        }),
        own: new Set(trace.frames.filter((frame) => frame.own).map((frame) => frame.text)),
        endsInWork: true,
        titles: new Map([["gpu", "GPU time"], ["idle", "Idle time"], ["one-off", "Idle time in one-off phases"]]),
        format: formatDuration,
        caption: (flame, name, hasLibraries) =>
            link({flame: flame.id, ...(hasLibraries ? {libraries: "1"} : {})}, `${name} on the timeline`),
        ids: {section: "flames", box: "libraries", graphs: "graphs"},
        keys: {libraries: "libraries", zoom: "zoom"},
    });
}
