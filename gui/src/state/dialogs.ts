import type { ResultRow } from "../api/running";
import type { Sides } from "../model/comparison";
import { Store } from "./store";

export type Dialog =
  /** The open result's search directories, with Re-resolve. */
  | { kind: "search"; focus: "binaries" | "sources" }
  | { kind: "rename" | "delete"; result: ResultRow }
  | { kind: "compare"; start: Sides }
  | { kind: "import" | "open" | "options" | "cancel" };

export const dialog = new Store<Dialog | null>(null);

export function closeDialog(): void {
  dialog.set(null);
}
