import { createContext } from "preact";
import { useContext } from "preact/hooks";
import type { Query } from "../api/client";
import type { Overview } from "../api/reading";
import type { Column, Measure } from "../model/measure";
import type { Route } from "../model/route";
import type { Viewpoint } from "../model/viewpoints";

/** What every pane of an open result shares. */
export interface Reading {
  route: Route;
  overview: Overview;
  selection: Query;
  viewpoint: Viewpoint;
  weight: Measure;
  weightColumn: Column;
  /** What else the weight could be. */
  weights: Measure[];
  columns: Column[];
  /** Null while the heaviest rows come first. */
  sort: { key: string; isAscending: boolean } | null;
  /** The CSS colour that stands for a module everywhere. */
  colourOf(module: string): string;
}

export const ReadingContext = createContext<Reading | null>(null);

export function useReading(): Reading {
  const reading = useContext(ReadingContext);
  if (!reading) throw new Error("no result is open");
  return reading;
}
