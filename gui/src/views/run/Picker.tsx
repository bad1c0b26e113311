import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { missingTarget } from "../../model/configuration";
import { SearchBox } from "../common/fields";
import { Problem } from "../common/form";
import { useEditing, useInquiry } from "./editing";

const ROW_LIMIT = 200;

const LISTS = {
  processes: { noun: "process", search: "Find a process", label: "Processes", role: "radiogroup" },
  events: { noun: "event", search: "Find an event", label: "Events", role: "group" },
} as const;

interface Props<Row> {
  list: keyof typeof LISTS;
  heading?: ComponentChildren;
  /** What a search looks at. */
  textOf(row: Row): string;
  children(row: Row): ComponentChildren;
}

/** One of the target's own lists, with a search box. */
export function Picker<Row>({ list, heading, textOf, children }: Props<Row>) {
  const { form } = useEditing();
  const { reply, isBusy, error, ask } = useInquiry<{ rows: Row[] }>(list);
  const [search, setSearch] = useState("");
  const words = LISTS[list];
  const terms = search.toLowerCase().split(" ");
  const rows = (reply?.rows ?? []).filter((row) =>
    terms.every((term) => textOf(row).toLowerCase().includes(term)),
  );
  const emptiness = () => {
    if (isBusy) return "Asking the target…";
    if (reply) return `No ${words.noun} matches.`;
    return missingTarget(form) || `List the target's ${list} to pick from them.`;
  };
  const naming = { role: words.role, "aria-label": words.label };
  return (
    <div class={`picker ${list}`}>
      <div class="controls">
        <SearchBox label={words.search} value={search} onInput={setSearch} />
        <button type="button" disabled={Boolean(missingTarget(form))} onClick={ask}>
          {reply ? "Refresh" : `List ${list}`}
        </button>
      </div>
      <Problem text={error} />
      <div class="entries" {...naming}>
        {isBusy && <div class="loading" role="progressbar" aria-label="Loading" />}
        {rows.length > 0 && heading}
        {rows.slice(0, ROW_LIMIT).map(children)}
        {rows.length > ROW_LIMIT && (
          <p class="note muted">{rows.length - ROW_LIMIT} more; search to find them.</p>
        )}
        {!rows.length && <p class="placeholder">{emptiness()}</p>}
      </div>
    </div>
  );
}
