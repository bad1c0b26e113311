// The calls that src/formats/flame_picture.c wrote beside its picture: layout, search and figures.
// biome-ignore-all lint/correctness/noUnusedVariables: an SVG has no modules, so flame.js is appended

/**
 * @typedef {object} Written
 * @property {string} unit
 * @property {{top: number, row: number, padding: number, baseline: number, character: number}} geometry
 * @property {[colour: string, module: string, name: string, ...shorter: string[]][]} functions
 * @property {[depth: number, index: number, total: number, self: number, ...stalls: number[]][]} calls
 *
 * @typedef {object} Call
 * @property {string} name
 * @property {string[]} labels The name, then ever shorter forms of it.
 * @property {string} colour
 * @property {string} module
 * @property {number} depth
 * @property {number} total
 * @property {number} self
 * @property {number[]} stalls For wall time, the parts spent waiting and preempted.
 * @property {Call | undefined} caller
 * @property {Call[]} callees
 *
 * @typedef {object} Box
 * @property {Call} call
 * @property {number} depth
 * @property {number} start As a share of the width.
 * @property {number} share
 * @property {number} weight
 * @property {Call[]} [thin] Set if it stands for the call's thin callees: those that the file has.
 */

/** @param {Written} written @returns {Call[]} The root first, and each before its callees. */
function readCalls(written) {
  /** @type {Call[]} */
  const open = [];
  return written.calls.map(([depth, index, total, self, ...stalls]) => {
    const [colour = "", module = "", ...labels] = written.functions[index] ?? [];
    const caller = open[depth - 1];
    const name = labels[0] ?? "";
    const call = { name, labels, colour, module, depth, total, self, stalls, caller, callees: [] };
    caller?.callees.push(call);
    open[depth] = call;
    return call;
  });
}

/** @param {Call[]} calls */
function weightOf(calls) {
  return calls.reduce((sum, call) => sum + call.total, 0);
}

/** @param {Call} zoomed @param {number} least The smallest share that gets a box of its own. */
function layOut(zoomed, least) {
  /** @type {Box[]} */
  const boxes = [];
  for (let call = zoomed.caller; call; call = call.caller)
    boxes.unshift({ call, depth: call.depth, start: 0, share: 1, weight: call.total });
  /** @param {Call} call @param {number} start */
  const place = (call, start) => {
    const { depth, total } = call;
    boxes.push({ call, depth, start, share: total / zoomed.total, weight: total });
    const wide = call.callees.filter((callee) => callee.total >= least * zoomed.total);
    const thin = call.callees.filter((callee) => callee.total < least * zoomed.total);
    const weight = total - call.self - weightOf(wide);
    const share = weight / zoomed.total;
    if (weight > 0) boxes.push({ call, depth: depth + 1, start, share, weight, thin });
    let next = start + share;
    for (const callee of wide) {
      place(callee, next);
      next += callee.total / zoomed.total;
    }
  };
  place(zoomed, 0);
  return boxes;
}

/**
 * The weight of the stacks through `call` that hold a match, each counted once, and the weight of
 * those that may hold one in calls that the file omits.
 * @param {Call} call @param {Set<Call>} matches @returns {{sure: number, unsure: number}}
 */
function matchedWeight(call, matches) {
  if (matches.has(call)) return { sure: call.total, unsure: 0 };
  const sum = { sure: 0, unsure: call.total - call.self - weightOf(call.callees) };
  for (const callee of call.callees) {
    const { sure, unsure } = matchedWeight(callee, matches);
    sum.sure += sure;
    sum.unsure += unsure;
  }
  return sum;
}

/** Where an arrow key leads. @param {Box[]} boxes @param {Call} call @param {string} key */
function neighbour(boxes, call, key) {
  if (key === "ArrowUp") return call.caller;
  const shown = boxes.filter((box) => !box.thin).map((box) => box.call);
  if (key === "ArrowDown")
    return shown.filter((other) => other.caller === call).sort((a, b) => b.total - a.total)[0];
  const row = shown.filter((other) => other.depth === call.depth);
  return row[row.indexOf(call) + (key === "ArrowLeft" ? -1 : 1)];
}

/** @param {number} part @param {number} whole */
function spellShare(part, whole) {
  return part > 0 && part < whole / 2000 ? "<0.1%" : `${((100 * part) / whole).toFixed(1)}%`;
}

/** @param {number} weight @param {string} unit */
function spellWeight(weight, unit) {
  if (unit !== "nanoseconds")
    return `${weight.toLocaleString("en-US")}${unit === "bytes" ? " bytes" : ""}`;
  return weight > 0 && weight < 5e5 ? "<0.001s" : `${(weight / 1e9).toFixed(3)}s`;
}

/** @param {string[]} labels @param {number} room In characters. */
function fitLabel(labels, room) {
  const whole = labels.find((label) => label.length <= room);
  if (whole !== undefined || room < 4) return whole ?? "";
  return `${[...(labels.at(-1) ?? "")].slice(0, room - 1).join("")}…`;
}
