import type { Concern } from "../../api/reading";
import { sentence } from "../../model/format";
import { bannerConcerns, remedyOf, withoutCommand } from "../../model/remedy";
import { NO_SELECTION } from "../../model/route";
import { dialog } from "../../state/dialogs";
import { useReading } from "../../state/reading";
import { navigate } from "../../state/route";
import { Icon } from "../common/Icon";

function RemedyButton({ concern }: { concern: Concern }) {
  const { kind, label, suggestion } = remedyOf(concern.lines);
  const { run } = useReading().overview;
  if (kind === "none") return null;
  // Another program recorded it, and names without a capture cannot be resolved again.
  if (run.imported_format && (kind === "collect" || (kind === "binaries" && !run.capture_bytes)))
    return null;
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

export function Notice({ isBanner, children }: { isBanner?: boolean; children: string }) {
  return children ? (
    <div class={isBanner ? "concern banner" : "concern"} role="note">
      <Icon name="info" />
      <p>{children}</p>
    </div>
  ) : null;
}

/** What could mislead stays in sight on every view. */
export function ConcernBanner() {
  const { overview, route } = useReading();
  const asksForWakers =
    (route.view === "bottom-up" && route.grouping === "waker") ||
    route.filter.some((filter) => /^waker!?=/.test(filter));
  const [first, ...rest] = bannerConcerns(overview.concerns, asksForWakers);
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
