// A knob's field follows from the words that the command line's help has for it.

import type { Knob } from "../api/running";

export interface KnobField {
  /** Empty if it takes a number or a text. */
  choices: string[];
  usual: string;
  summary: string;
}

export function knobField({ values, summary }: Knob): KnobField {
  const words = values.split(/, or |, | or /);
  const choices = words.every((word) => /^[a-z][\w-]*$/.test(word)) ? words : [];
  const usual = /\(default ([\w.-]+)/.exec(summary)?.[1] ?? (choices.length === 1 ? values : "");
  return { choices, usual, summary: summary.replace(/ \(default [\w.-]+\)/, "") };
}

/** Settings files may spell a boolean in any of these ways. */
export function isTrue(value: string): boolean {
  return /^(true|yes|on|1)$/i.test(value);
}
