// The summary of the viewpoints that hardware events feed.

import type { MetricInfo, Metrics, Summary } from "../../api/reading";
import { formatCount, formatPercent } from "../../model/format";
import { metricFigure } from "../../model/measure";
import { isFiltered } from "../../model/route";
import { useReading } from "../../state/reading";
import { navigate } from "../../state/route";
import { Placeholder } from "../common/Awaited";
import { Icon } from "../common/Icon";
import { FigureText } from "../result/columns";
import { StackedBar, Swatch } from "./charts";

const SLOT_KINDS = [
  "retiring",
  "front_end_bound",
  "bad_speculation",
  "back_end_bound",
  "smt_contention",
];

export function EventTable() {
  const { route, overview } = useReading();
  const infoOf = (name: string) => overview.events.find((event) => event.name === name);
  return (
    <section class="wide">
      <h2>Events{isFiltered(route) && " of the whole run"}</h2>
      <table class="grid events-table" aria-label="Events">
        <thead>
          <tr>
            <th>Event</th>
            <th class="number">Count</th>
            <th class="number">Samples</th>

            <th
              class="number"
              title="Events that take turns on a counter are scaled up to the whole time"
            >
              Share of time run
            </th>
          </tr>
        </thead>
        <tbody>
          {overview.run.events.map(({ name, count, samples, period, running_share, is_absent }) => (
            <tr key={name}>
              <td title={name}>
                {infoOf(name)?.is_sampled ? (
                  <button
                    type="button"
                    class="link"
                    onClick={() => navigate({ event: name, view: "bottom-up" })}
                  >
                    {name}
                  </button>
                ) : (
                  name
                )}
              </td>
              {is_absent ? (
                <>
                  <td class="number absent">absent</td>
                  <td colSpan={2} class="number muted">
                    The target could not count it
                  </td>
                </>
              ) : (
                <>
                  <td class="number">{formatCount(count ?? 0)}</td>
                  <td class="number">{period ? formatCount(samples) : "not sampled"}</td>
                  <td class="number">{formatPercent(running_share ?? 1)}</td>
                </>
              )}
            </tr>
          ))}
        </tbody>
      </table>
    </section>
  );
}

function MetricRow({ metric, values }: { metric: MetricInfo; values: Metrics }) {
  const figure = metricFigure(metric, values[metric.key]);
  const limit = metric.threshold && `${metric.threshold}${metric.unit === "percent" ? "%" : ""}`;
  return (
    <div>
      <dt>
        {SLOT_KINDS.includes(metric.kind) ? (
          <Swatch colour={metric.kind}>{metric.title}</Swatch>
        ) : (
          metric.title
        )}
      </dt>
      <dd class="number">
        <FigureText figure={figure} />
      </dd>
      <dd class={figure.look === "flagged" ? "advice" : "muted"}>
        {figure.look === "flagged" && <Icon name="warning" />}
        {figure.look === "flagged" ? `Over ${limit}. ${metric.advice}` : figure.hint}
      </dd>
    </div>
  );
}

/** Of the whole CPU, or of one kind of core. */
function CoreMetrics({ metrics, values }: { metrics: MetricInfo[]; values: Metrics }) {
  const slots = metrics.filter(({ kind }) => SLOT_KINDS.includes(kind));
  const isWhole =
    slots.length > 0 && slots.every(({ key }) => typeof values[key]?.value === "number");
  const parts = slots.map((metric) => ({
    key: metric.kind,
    title: metric.title,
    amount: values[metric.key]?.value ?? 0,
    text: metricFigure(metric, values[metric.key]).text,
    isUncertain: values[metric.key]?.is_uncertain,
  }));
  return (
    <>
      {isWhole && <StackedBar label="Pipeline slots" parts={parts} />}
      <dl class="metrics">
        {[...slots, ...metrics.filter((metric) => !slots.includes(metric))].map((metric) => (
          <MetricRow key={metric.key} metric={metric} values={values} />
        ))}
      </dl>
    </>
  );
}

export function Exploration({ summary }: { summary: Summary }) {
  const { metrics } = useReading().overview;
  const hasSlots = metrics.some(({ kind }) => SLOT_KINDS.includes(kind));
  const pmus = [...new Set(metrics.flatMap(({ pmu }) => pmu ?? []))];
  const of = (wanted: string | null) => metrics.filter(({ pmu }) => pmu === wanted);
  return (
    <section class="wide" aria-label="Exploration">
      <h2>{hasSlots ? "Where the pipeline's slots went" : "What the counters show"}</h2>
      {!metrics.length && (
        <Placeholder title="No figure can be worked out">
          <p>The events that they need are absent. Hardware Events shows what was counted.</p>
        </Placeholder>
      )}
      {metrics.length > 0 && !hasSlots && (
        <p class="help">
          This CPU's events do not divide the pipeline's slots, but they give these ratios.
        </p>
      )}
      <CoreMetrics metrics={of(null)} values={summary.metrics} />
      {pmus.map((pmu) => (
        <details key={pmu} class="disclosure" open={!of(null).length}>
          <summary>
            <Icon name="chevron" />
            On {pmu} alone
          </summary>
          <CoreMetrics metrics={of(pmu)} values={summary.metrics} />
        </details>
      ))}
    </section>
  );
}

/** The hint gives way where there are marks to explain. */
export function MetricLegend({ children }: { children?: string }) {
  const { overview, viewpoint } = useReading();
  if (!overview.metrics.some((metric) => viewpoint.showsMetric?.(metric)))
    return <span class="hint">{children}</span>;
  return (
    <span class="hint name">
      <span class="flagged">Over its threshold</span> ·{" "}
      <span class="uncertain">~ too few samples</span>
    </span>
  );
}
