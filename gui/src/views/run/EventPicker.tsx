import { useState } from "preact/hooks";
import type { EventRow } from "../../api/running";
import { missingTarget } from "../../model/configuration";
import { hasEvent, withEventToggled } from "../../model/knobs";
import { SearchBox } from "../common/fields";
import { Problem, TextRow } from "../common/form";
import { useEditing, useInquiry } from "./editing";

const ROW_LIMIT = 200;

interface Props {
  name: string;
  value: string;
  onChange(value: string): void;
}

/** The text is the knob's value; the target's list only edits it. */
export function EventPicker({ name, value, onChange }: Props) {
  const { form } = useEditing();
  const { reply, isBusy, error, ask } = useInquiry<{ rows: EventRow[] }>("events");
  const [search, setSearch] = useState("");
  const terms = search.toLowerCase().split(" ");
  const rows = (reply?.rows ?? []).filter((row) =>
    terms.every((term) => `${row.name} ${row.kind}`.toLowerCase().includes(term)),
  );
  const emptiness = () => {
    if (isBusy) return "Asking the target…";
    if (reply) return "No event matches.";
    return missingTarget(form) || "List the target's events to pick some.";
  };
  return (
    <div class="picker events">
      <TextRow label={name} value={value} onInput={onChange} placeholder="NAME[:sa=PERIOD],…" />
      <div class="controls">
        <SearchBox label="Find an event" value={search} onInput={setSearch} />
        <button type="button" disabled={Boolean(missingTarget(form))} onClick={ask}>
          {reply ? "Refresh" : "List events"}
        </button>
      </div>
      <Problem text={error} />
      <fieldset class="entries" aria-label="Events">
        {isBusy && <div class="loading" role="progressbar" aria-label="Loading" />}
        {rows.slice(0, ROW_LIMIT).map((row) => (
          <label key={row.name} class="menu-item">
            <input
              type="checkbox"
              checked={hasEvent(value, row.name)}
              onChange={() => onChange(withEventToggled(value, row.name))}
            />
            <span class="name">{row.name}</span>
            <span class="muted">{row.kind}</span>
          </label>
        ))}
        {rows.length > ROW_LIMIT && (
          <p class="note muted">{rows.length - ROW_LIMIT} more; search to find them.</p>
        )}
        {!rows.length && <p class="placeholder">{emptiness()}</p>}
      </fieldset>
    </div>
  );
}
