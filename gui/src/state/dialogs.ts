import { Store } from "./store";

/** The open result's search directories, with Re-resolve. */
export type Dialog = { kind: "search"; focus: "binaries" | "sources" };

export const dialog = new Store<Dialog | null>(null);
