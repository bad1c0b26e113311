import type { EventRow } from "../../api/running";
import { hasEvent, withEventToggled } from "../../model/knobs";
import { TextRow } from "../common/form";
import { Picker } from "./Picker";

interface Props {
  name: string;
  value: string;
  onChange(value: string): void;
}

/** The text is the knob's value; the target's list only edits it. */
export function EventPicker({ name, value, onChange }: Props) {
  return (
    <>
      <TextRow label={name} value={value} onInput={onChange} placeholder="NAME[:sa=PERIOD],…" />
      <Picker<EventRow> list="events" textOf={(row) => `${row.name} ${row.kind}`}>
        {(row) => (
          <label key={row.name} class="menu-item">
            <input
              type="checkbox"
              checked={hasEvent(value, row.name)}
              onChange={() => onChange(withEventToggled(value, row.name))}
            />
            <span class="name">{row.name}</span>
            <span class="muted">{row.kind}</span>
          </label>
        )}
      </Picker>
    </>
  );
}
