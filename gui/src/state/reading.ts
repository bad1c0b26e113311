import { createContext } from "preact";
import { useContext } from "preact/hooks";
import type { Query } from "../api/client";
import type { Overview } from "../api/reading";
import type { Measure } from "../model/measure";
import type { Route } from "../model/route";

/** What every pane of an open result shares. */
export interface Reading {
  route: Route;
  overview: Overview;
  selection: Query;
  weight: Measure;
  others: Measure[];
  /** The CSS colour that stands for a module everywhere. */
  colourOf(module: string): string;
}

export const ReadingContext = createContext<Reading | null>(null);

export function useReading(): Reading {
  const reading = useContext(ReadingContext);
  if (!reading) throw new Error("no result is open");
  return reading;
}
