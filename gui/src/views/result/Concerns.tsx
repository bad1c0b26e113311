import type { Concern } from "../../api/reading";
import { sentence } from "../../model/format";
import { remedyOf, withoutCommand } from "../../model/remedy";
import { NO_SELECTION } from "../../model/route";
import { dialog } from "../../state/dialogs";
import { useReading } from "../../state/reading";
import { navigate } from "../../state/route";
import { Icon } from "../common/Icon";

function RemedyButton({ concern }: { concern: Concern }) {
  const { kind, label, suggestion } = remedyOf(concern.lines);
  const mend = () =>
    kind === "collect"
      ? navigate({ page: "configure", suggestion })
      : dialog.set({ kind: "search", focus: kind });
  return (
    <button type="button" onClick={mend}>
      {label}
    </button>
  );
}

export function ConcernCard({ concern }: { concern: Concern }) {
  const [what = "", ...why] = concern.lines.map(withoutCommand);
  return (
    <div class={concern.is_minor ? "concern" : "concern warning"}>
      <Icon name={concern.is_minor ? "info" : "warning"} />
      <div>
        <p>{sentence(what)}</p>
        {why.map((line) => (
          <p key={line} class="muted">
            {line}
          </p>
        ))}
      </div>
      <RemedyButton concern={concern} />
    </div>
  );
}

/** What could mislead stays in sight on every view. */
export function ConcernBanner() {
  const [first, ...rest] = useReading().overview.concerns.filter((concern) => !concern.is_minor);
  if (!first) return null;
  return (
    <div class="concern warning banner">
      <Icon name="warning" />
      <p title={first.lines.join("\n")}>{sentence(first.lines[0] ?? "")}</p>
      {rest.length > 0 && (
        <button
          type="button"
          class="quiet"
          onClick={() => navigate({ ...NO_SELECTION, view: "summary" })}
        >
          and {rest.length} more
        </button>
      )}
      <RemedyButton concern={first} />
    </div>
  );
}
