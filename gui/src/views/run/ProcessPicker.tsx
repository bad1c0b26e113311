import { useId, useState } from "preact/hooks";
import type { ProcessRow } from "../../api/running";
import { missingTarget } from "../../model/configuration";
import { plural } from "../../model/format";
import { SearchBox } from "../common/fields";
import { Problem } from "../common/form";
import { useEditing, useInquiry } from "./editing";

const ROW_LIMIT = 200;

export function ProcessPicker() {
  const { form, setOption } = useEditing();
  const { reply, isBusy, error, ask } = useInquiry<{ rows: ProcessRow[] }>("processes");
  const [search, setSearch] = useState("");
  const group = useId();
  const terms = search.toLowerCase().split(" ");
  const rows = (reply?.rows ?? []).filter(({ pid, name, user, command }) =>
    terms.every((term) => `${pid} ${name} ${user} ${command}`.toLowerCase().includes(term)),
  );
  const emptiness = () => {
    if (isBusy) return "Asking the target…";
    if (reply) return "No process matches.";
    return missingTarget(form) || "List the target's processes to pick one.";
  };
  return (
    <div class="picker">
      <div class="controls">
        <SearchBox label="Find a process" value={search} onInput={setSearch} />
        <button type="button" disabled={Boolean(missingTarget(form))} onClick={ask}>
          {reply ? "Refresh" : "List processes"}
        </button>
      </div>
      <Problem text={error} />
      <div class="entries" role="radiogroup" aria-label="Processes">
        {isBusy && <div class="loading" role="progressbar" aria-label="Loading" />}
        {rows.length > 0 && (
          <div class="process heading">
            <span>PID</span>
            <span>Process</span>
            <span>User</span>
            <span>CPU time</span>
          </div>
        )}
        {rows.slice(0, ROW_LIMIT).map((row) => (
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
        ))}
        {rows.length > ROW_LIMIT && (
          <p class="note muted">{rows.length - ROW_LIMIT} more; search to find them.</p>
        )}
        {!rows.length && <p class="placeholder">{emptiness()}</p>}
      </div>
    </div>
  );
}
