// Every warning ends by naming the option that mends it, and that decides its button.

import type { Concern } from "../api/reading";

export interface Remedy {
  kind: "binaries" | "sources" | "collect" | "none";
  label: string;
  /** For "collect": the option that the warning names. */
  suggestion: string;
}

export function remedyOf(lines: string[]): Remedy {
  const text = lines.join(" ");
  if (/--source-(search-dir|map)|was edited/.test(text)) {
    return { kind: "sources", label: "Locate source…", suggestion: "" };
  }
  if (text.includes("--search-dir")) {
    return { kind: "binaries", label: "Locate binaries…", suggestion: "" };
  }
  if (text.includes("V8's built-ins")) return { kind: "none", label: "", suggestion: "" };
  const option = /--knob [\w-]+(=\w+)?|--sudo/.exec(text)?.[0];
  return {
    kind: "collect",
    label: "Collect again…",
    suggestion: option ?? (/as root/.test(text) ? "--sudo" : ""),
  };
}

/** The page has a button where the terminal has a command to copy. */
export function withoutCommand(line: string): string {
  return line.replace(/:\s+sonde finalize .*$/, "");
}

export function isAboutWakers({ lines }: Concern): boolean {
  return lines[0]?.includes("no waker is known") ?? false;
}

/** Every run without root lacks wakers, so only a view that asks for them says so, and first. */
export function bannerConcerns(concerns: Concern[], asksForWakers: boolean): Concern[] {
  const others = concerns.filter((concern) => !concern.is_minor && !isAboutWakers(concern));
  return asksForWakers ? [...concerns.filter(isAboutWakers), ...others] : others;
}
