import { useId } from "preact/hooks";
import type { ProcessRow } from "../../api/running";
import { plural } from "../../model/format";
import { useEditing } from "./editing";
import { Picker } from "./Picker";

export function ProcessPicker() {
  const { form, setOption } = useEditing();
  const group = useId();
  const heading = (
    <div class="process heading">
      <span>PID</span>
      <span>Process</span>
      <span>User</span>
      <span>CPU time</span>
    </div>
  );
  return (
    <Picker<ProcessRow>
      list="processes"
      heading={heading}
      textOf={({ pid, name, user, command }) => `${pid} ${name} ${user} ${command}`}
    >
      {(row) => (
        <label
          key={row.pid}
          class="process"
          title={`${row.command}\n${plural(row.threads, "thread")}`}
        >
          <input
            type="radio"
            name={group}
            checked={form.options["target-pid"] === `${row.pid}`}
            onChange={() => setOption("target-pid", `${row.pid}`)}
          />
          <span class="muted">{row.pid}</span>
          <span class="name">
            {row.name} <span class="muted">{row.command}</span>
          </span>
          <span class="name muted">{row.user}</span>
          <span>{row.cpu_time.toFixed(1)}s</span>
        </label>
      )}
    </Picker>
  );
}
