// The knobs of an analysis, and the list of events that one of them holds.

import type { KnobField, Project } from "../api/running";

export function fieldsOf(project: Project, analysis: string): KnobField[] {
  return project.analyses.find(({ name }) => name === analysis)?.fields ?? [];
}

/** Settings files may spell a boolean in any of these ways. */
export function isTrue(value: string): boolean {
  return /^(true|yes|on|1)$/i.test(value);
}

/** Commas inside `pmu/.../` and `{...}` do not split. */
function entriesOf(config: string): string[] {
  return (config.match(/(?:\{[^}]*\}?|\/[^/]*\/?|[^,])+/g) ?? []).map((entry) => entry.trim());
}

/** With or without modifiers and a period. */
function isEntryOf(entry: string, event: string): boolean {
  return entry === event || entry.startsWith(`${event}:`);
}

export function hasEvent(config: string, event: string): boolean {
  return entriesOf(config).some((entry) => isEntryOf(entry, event));
}

export function withEventToggled(config: string, event: string): string {
  const others = entriesOf(config).filter((entry) => entry && !isEntryOf(entry, event));
  return (hasEvent(config, event) ? others : [...others, event]).join(",");
}
