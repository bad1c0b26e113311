// Ranges of a run's time, in seconds.

export interface Range {
  from: number;
  to: number;
}

const SHORTEST_RANGE = 1e-4;

export function parseRange(text: string, whole: Range): Range | null {
  const parts = /^(\d*\.?\d*):(\d*\.?\d*)$/.exec(text);
  if (!parts) return null;
  const range = {
    from: parts[1] ? Number(parts[1]) : whole.from,
    to: parts[2] ? Number(parts[2]) : whole.to,
  };
  return range.from < range.to ? range : null;
}

/** With no more digits than its length makes worth having. */
export function rangeText({ from, to }: Range): string {
  const digits = Math.min(Math.max(3, 3 - Math.floor(Math.log10(to - from))), 9);
  return [from, to]
    .map(
      (time) =>
        Number(time.toFixed(digits))
          .toFixed(digits)
          .replace(/\.?0+$/, "") || "0",
    )
    .join(":");
}

/** Scales the range about its middle, shifts it by a share of its length, and keeps it inside. */
export function moved(range: Range, whole: Range, scale: number, shift: number): Range {
  const length = Math.min(
    Math.max((range.to - range.from) * scale, SHORTEST_RANGE),
    whole.to - whole.from,
  );
  const wanted = (range.from + range.to - length) / 2 + shift * length;
  const from = Math.max(Math.min(wanted, whole.to - length), whole.from);
  return { from, to: from + length };
}

/** Round times, about `count` of them. */
export function ticks({ from, to }: Range, count: number): { time: number; label: string }[] {
  const rough = (to - from) / Math.max(count, 1);
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * ([1, 2, 5].find((factor) => factor * power >= rough) ?? 10);
  const digits = Math.min(Math.max(0, -Math.floor(Math.log10(step) + 1e-9)), 9);
  const found = [];
  for (let index = Math.ceil(from / step); index * step <= to; index++) {
    found.push({ time: index * step, label: `${(index * step).toFixed(digits)}s` });
  }
  return found;
}
