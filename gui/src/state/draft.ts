import type { Configuration } from "../model/configuration";
import { Store } from "./store";

const KEY = "sonde.draft";

/** The form as the user has edited it. It lasts as long as the tab, and is for one directory. */
export const draft = new Store<{ directory: string; form: Configuration } | null>(
  JSON.parse(sessionStorage.getItem(KEY) ?? "null"),
);
draft.subscribe(() => sessionStorage.setItem(KEY, JSON.stringify(draft.value)));
