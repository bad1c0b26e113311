import { formatPercent } from "../../model/format";
import { isFiltered, NO_FILTERS } from "../../model/route";
import { useReading } from "../../state/reading";
import { navigate, openFunction } from "../../state/route";
import { Placeholder } from "../common/Awaited";

/** A cost, its share, and a bar as long as the share. */
export function CostBar({ value, share }: { value: number; share: number }) {
  const { weight } = useReading();
  return (
    <span class={value ? "cost" : "cost zero"} style={{ "--share": share }}>
      <span>{weight.format(value)}</span>
      <span class="muted">{formatPercent(share)}</span>
    </span>
  );
}

export function FunctionCell({ name }: { name: string }) {
  return (
    <td title={name}>
      <button type="button" class="link" onClick={() => openFunction(name)}>
        {name}
      </button>
    </td>
  );
}

export function ModuleName({ name }: { name: string }) {
  const { colourOf } = useReading();
  return name ? (
    <span class="module" style={{ "--colour": colourOf(name) }} title={name}>
      {name}
    </span>
  ) : null;
}

export function NoSamples() {
  const { route, overview, weight } = useReading();
  if (overview.events.length > 0 && !weight.event) {
    return (
      <Placeholder title="No event was sampled">
        <p>They have only totals for the run, in the summary of Hardware Events.</p>
      </Placeholder>
    );
  }
  if (!isFiltered(route) && !weight.isCpuTime) {
    return (
      <Placeholder title={`Nothing was measured for ${weight.title}`}>
        <p>It was too rare in this run, or the run was paused throughout.</p>
      </Placeholder>
    );
  }
  if (!isFiltered(route)) {
    return (
      <Placeholder title="This result has no samples">
        <p>The program used too little CPU time, or the run was paused throughout.</p>
      </Placeholder>
    );
  }
  return (
    <Placeholder title="No sample passes the filters">
      <button type="button" onClick={() => navigate(NO_FILTERS)}>
        Clear the filters
      </button>
    </Placeholder>
  );
}
