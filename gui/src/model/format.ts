import type { EventInfo } from "../api/reading";

const counts = new Intl.NumberFormat("en-US");

export function formatCount(count: number): string {
  return counts.format(Math.round(count));
}

export function plural(count: number, noun: string, many = `${noun}s`): string {
  return `${formatCount(count)} ${count === 1 ? noun : many}`;
}

/** Always seconds with three decimals, as on the command line, so that a column compares at a glance. */
export function formatSeconds(seconds: number): string {
  return seconds > 0 && seconds < 0.0005 ? "<0.001s" : `${seconds.toFixed(3)}s`;
}

/** For what may last microseconds. */
export function formatDuration(seconds: number): string {
  if (seconds >= 1) return formatSeconds(seconds);
  return seconds >= 1e-3 ? `${(seconds * 1e3).toFixed(2)}ms` : `${(seconds * 1e6).toFixed(1)}µs`;
}

export function formatPercent(share: number): string {
  return share > 0 && share < 0.0005 ? "<0.1%" : `${(100 * share).toFixed(1)}%`;
}

export function formatBytes(size: number): string {
  const units = ["KB", "MB", "GB"];
  const unit = Math.min(Math.max(Math.floor(Math.log(size + 1) / Math.log(1024)), 1), units.length);
  return `${(size / 1024 ** unit).toFixed(1)} ${units[unit - 1]}`;
}

export function formatValue(value: number, unit: EventInfo["unit"]): string {
  if (unit === "nanoseconds") return formatSeconds(value / 1e9);
  return unit === "bytes" ? formatBytes(value) : formatCount(value);
}

export function shareOf(part: number, whole: number): number {
  return whole ? part / whole : 0;
}

export function baseName(path: string): string {
  return path.replace(/\/+$/, "").replace(/^.*\//, "");
}

export function sentence(text: string): string {
  return text.replace(
    /^(no|the|only|a|this|some|stack|there|fell|not|different|without) /,
    (word) => word[0]?.toUpperCase() + word.slice(1),
  );
}

/** An imported recording has no target. */
export function withTargetName(subject: string, target: string): string {
  return target ? `${subject} on ${target === "local" ? "this machine" : target}` : subject;
}
