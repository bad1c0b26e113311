import type { ResultRow } from "../api/running";
import { Store } from "./store";

export type Dialog =
  /** The open result's search directories, with Re-resolve. */
  | { kind: "search"; focus: "binaries" | "sources" }
  | { kind: "rename" | "delete"; result: ResultRow }
  | { kind: "import" | "open" | "options" | "cancel" };

export const dialog = new Store<Dialog | null>(null);

export function closeDialog(): void {
  dialog.set(null);
}
