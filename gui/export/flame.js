// Brings each exported flame graph to life: details, zoom, search and the keyboard.

const TOOLS_HEIGHT = 54; // as in flame.css
const NARROWEST_BOX = 2;
const BOX_LIMIT = 6000;
const HINT = "Click or Enter zooms · arrows move · Backspace zooms out · Esc resets · / searches";

/** @param {Element} element @param {Record<string, string | number>} attributes */
function assign(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, `${value}`);
}

/** @param {string} tag @param {Record<string, string | number>} attributes */
function svgElement(tag, attributes, text = "") {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  assign(element, attributes);
  element.textContent = text;
  return element;
}

/** @param {string} tag @param {Record<string, string | number>} attributes */
function htmlElement(tag, attributes, text = "") {
  const element = document.createElementNS("http://www.w3.org/1999/xhtml", tag);
  assign(element, attributes);
  element.textContent = text;
  return element;
}

class FlameGraph {
  /** @type {Box[]} */
  boxes = [];
  /** @type {Map<Element, Box>} */
  shapes = new Map();
  /** @type {Set<Call>} The heaviest first. */
  matches = new Set();
  /** @type {Call | undefined} */
  chosen;
  width = 0;
  onResize = () => {};

  tools = htmlElement("div", { class: "flame-tools" });
  search = /** @type {HTMLInputElement} */ (
    htmlElement("input", { type: "search", placeholder: "Search", "aria-label": "Search" })
  );
  resetButton = htmlElement("button", { type: "button" }, "Reset");
  matched = htmlElement("span", { class: "matched", role: "status" });
  details = htmlElement("div", { class: "details", role: "status" });

  /** @param {SVGSVGElement} picture @param {Written} written */
  constructor(picture, written) {
    this.picture = picture;
    this.written = written;
    this.calls = readCalls(written);
    this.root = /** @type {Call} */ (this.calls[0]);
    this.zoomed = this.root;
    const controls = htmlElement("div", {});
    controls.append(this.search, this.resetButton, this.matched);
    this.tools.append(controls, this.details);
    assign(picture, { class: "flame live", tabindex: 0, role: "application", "aria-label": HINT });
    picture.addEventListener("mouseover", (event) => this.describe(this.boxAt(event)));
    picture.addEventListener("mouseleave", () => this.describe());
    picture.addEventListener("click", (event) => this.click(this.boxAt(event)));
    picture.addEventListener("keydown", (event) => this.press(event));
    this.resetButton.addEventListener("click", () => this.reset());
    this.search.addEventListener("input", () => this.find());
    this.search.addEventListener("keydown", (event) => {
      if (event.key === "Enter") this.visitMatch(event.shiftKey ? -1 : 1);
      if (event.key === "Escape") this.reset();
      if (event.key === "ArrowDown") this.focus();
    });
  }

  focus() {
    this.picture.focus({ preventScroll: true });
  }

  /** @param {Event} event */
  boxAt({ target }) {
    const shape = target instanceof Element && target.closest(".box");
    return shape ? this.shapes.get(shape) : undefined;
  }

  /** A dashed box leads to the heaviest of its calls. @param {Box | undefined} box */
  click(box) {
    if (!box) return;
    const call = box.thin?.sort((a, b) => b.total - a.total)[0] ?? box.call;
    this.focus();
    this.choose(call, call);
  }

  reset() {
    this.zoomed = this.root;
    this.chosen = undefined;
    this.search.value = "";
    this.find();
    this.focus();
  }

  /** @param {KeyboardEvent} event */
  press(event) {
    const { key } = event;
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (key.startsWith("Arrow")) {
      const from = this.chosen;
      this.choose(from ? (neighbour(this.boxes, from, key) ?? from) : this.zoomed);
    } else if (key === "Enter" || key === "Backspace") {
      const call = (key === "Enter" ? this.chosen : this.zoomed.caller) ?? this.zoomed;
      this.choose(call, call);
    } else if (key === "Escape") this.reset();
    else if (key === "/") this.search.focus();
    else return;
    event.preventDefault();
  }

  find() {
    const text = this.search.value.toLowerCase();
    const found = this.calls.filter(
      (call) => text && call.caller && call.name.toLowerCase().includes(text),
    );
    this.matches = new Set(found.sort((a, b) => b.total - a.total));
    this.draw();
  }

  /** @param {number} step */
  visitMatch(step) {
    const matches = [...this.matches];
    const at = this.chosen ? matches.indexOf(this.chosen) : -1;
    const next = matches.at(at < 0 ? 0 : (at + step) % matches.length);
    if (!next) return;
    this.choose(next, this.boxes.some((box) => box.call === next) ? this.zoomed : next);
  }

  /** @param {Call} call */
  choose(call, zoomed = this.zoomed) {
    this.chosen = call;
    if (zoomed !== this.zoomed) {
      this.zoomed = zoomed;
      this.draw();
    }
    this.markChosen();
    this.picture.querySelector(".chosen rect")?.scrollIntoView({ block: "nearest" });
  }

  markChosen() {
    for (const [shape, { call, thin }] of this.shapes)
      shape.classList.toggle("chosen", !thin && call === this.chosen);
    this.describe();
  }

  /** @param {Box} box */
  figuresOf({ call, weight, thin }) {
    const spell = (/** @type {number} */ amount) => spellWeight(amount, this.written.unit);
    const parts = [spell(weight), spellShare(weight, this.root.total)];
    if (call.depth >= this.zoomed.depth && this.zoomed !== this.root)
      parts.push(`${spellShare(weight, this.zoomed.total)} of the zoom`);
    if (thin) return parts.join(", ");
    parts.push(`self ${spell(call.self)}`);
    const [waiting, preempted] = call.stalls;
    if (waiting) parts.push(`waiting ${spell(waiting)}`);
    if (preempted) parts.push(`preempted ${spell(preempted)}`);
    return [...parts, call.module].filter(Boolean).join(", ");
  }

  /** @param {Box} [hovered] */
  describe(hovered) {
    const box = hovered ?? this.boxes.find(({ call, thin }) => call === this.chosen && !thin);
    const name = box?.thin ? "thin calls" : fitLabel(box?.call.labels ?? [], 80);
    this.details.textContent = box ? `${name} (${this.figuresOf(box)})` : HINT;
  }

  describeMatches() {
    if (!this.search.value) return "";
    const { total } = this.root;
    const { sure, unsure } = matchedWeight(this.root, this.matches);
    const found = `${spellWeight(sure, this.written.unit)}, ${spellShare(sure, total)} of the total`;
    const doubt = `; calls that this file leaves out may add up to ${spellShare(unsure, total)}`;
    return `${sure ? `Matched ${found}` : "No match"}${unsure > 0 ? doubt : ""}`;
  }

  /** @param {Box} box */
  shapeOf(box) {
    const { top, row, padding, baseline, character } = this.written.geometry;
    const { call, thin } = box;
    const isSearching = this.search.value !== "";
    const isMatch = thin
      ? isSearching && thin.some((callee) => matchedWeight(callee, this.matches).sure)
      : this.matches.has(call);
    const styles = [
      thin ? "thin" : call.colour,
      isMatch && "match",
      !isMatch && (isSearching || call.depth < this.zoomed.depth) && "faint",
    ];
    const shape = svgElement("svg", {
      class: ["box", ...styles].filter(Boolean).join(" "),
      x: `${100 * box.start}%`,
      y: top + box.depth * row,
      width: `${100 * box.share}%`,
      height: row,
    });
    const labels = thin ? ["thin calls"] : call.labels;
    const label = fitLabel(labels, Math.floor((box.share * this.width - 2 * padding) / character));
    shape.append(
      svgElement("title", {}, `${labels[0]} (${this.figuresOf(box)})`),
      svgElement("rect", { width: "100%", height: "100%" }),
    );
    if (label) shape.append(svgElement("text", { x: padding, y: baseline }, label));
    return shape;
  }

  draw() {
    const { top, row } = this.written.geometry;
    this.width = Math.max(this.picture.width.baseVal.value, 100);
    let least = NARROWEST_BOX / this.width;
    do {
      this.boxes = layOut(this.zoomed, least);
      least *= 2;
    } while (this.boxes.length > BOX_LIMIT);
    this.shapes = new Map(this.boxes.map((box) => [this.shapeOf(box), box]));
    this.picture.querySelector(".boxes")?.replaceChildren(...this.shapes.keys());
    const thin = this.boxes.reduce((sum, box) => sum + (box.thin ? box.weight : 0), 0);
    const share = spellShare(thin, this.root.total);
    const note = `Dashed boxes stand for calls too thin or too deep to draw: ${share} of the total ends in them.`;
    this.picture.querySelector(".note")?.replaceChildren(thin ? note : "");
    // It never shrinks, or a zoom would move what is under the pointer.
    const height = top + row * (1 + Math.max(...this.boxes.map((box) => box.depth)));
    assign(this.picture, { height: Math.max(height, this.picture.height.baseVal.value) });
    this.resetButton.toggleAttribute("disabled", this.zoomed === this.root && !this.search.value);
    this.matched.textContent = this.describeMatches();
    this.markChosen();
    this.onResize();
  }
}

/** A file of its own fills the window, and its tools follow the scrolling.
 * @param {FlameGraph} graph @param {SVGSVGElement} sheet */
function fillWindow(graph, sheet) {
  const { picture } = graph;
  const top = picture.y.baseVal.value;
  const margin = sheet.height.baseVal.value - top - picture.height.baseVal.value;
  const holder = svgElement("foreignObject", {
    x: "1%",
    y: top,
    width: "98%",
    height: TOOLS_HEIGHT,
  });
  holder.append(graph.tools);
  sheet.append(holder);
  sheet.removeAttribute("viewBox");
  assign(sheet, { width: "100%" });
  assign(picture, { y: top + TOOLS_HEIGHT });
  graph.onResize = () =>
    assign(sheet, { height: top + TOOLS_HEIGHT + picture.height.baseVal.value + margin });
  addEventListener("scroll", () => assign(holder, { y: Math.max(top, scrollY) }));
  addEventListener("keydown", (event) => {
    if (event.target === sheet) graph.press(event);
  });
}

for (const picture of document.querySelectorAll("svg.flame")) {
  const written = picture.querySelector("metadata")?.textContent;
  if (!written || !(picture instanceof SVGSVGElement)) continue;
  const graph = new FlameGraph(picture, JSON.parse(written));
  if (picture.ownerSVGElement) fillWindow(graph, picture.ownerSVGElement);
  else picture.before(graph.tools);
  graph.draw();
  addEventListener("resize", () => graph.draw());
}
