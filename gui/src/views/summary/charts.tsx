import { STATES } from "../../model/flame";
import { formatSeconds, shareOf } from "../../model/format";

const HISTOGRAM_BARS = 32;

interface HistogramProps {
  title: string;
  /** For 0, 1, 2... of whatever is counted. */
  seconds: number[];
  cpuCount: number;
  /** Such as "busy". */
  state: string;
}

export function Histogram({ title, seconds, cpuCount, state }: HistogramProps) {
  const most = Math.max(cpuCount, seconds.length - 1);
  const step = Math.ceil(most / HISTOGRAM_BARS) || 1;
  const bars = Array.from({ length: Math.ceil(most / step) + 1 }, (_, bar) =>
    seconds
      .slice(bar ? (bar - 1) * step + 1 : 0, bar * step + 1)
      .reduce((sum, time) => sum + time, 0),
  );
  const isExcess = (bar: number) => (bar - 1) * step >= cpuCount;
  return (
    <section aria-label={title}>
      <h2>{title}</h2>
      <div class="histogram">
        {bars.map((time, bar) => (
          <div
            key={bar}
            class={isExcess(bar) ? "excess" : bar ? "" : "idle"}
            title={`${formatSeconds(time)} with ${bar * step} ${state}${isExcess(bar) ? ": more than there are CPUs" : ""}`}
            style={{ "--share": shareOf(time, Math.max(...bars)) }}
          >
            <span>{bars.length <= 10 && time > 0 && formatSeconds(time)}</span>
            <i />
            <b>{bar ? (bars.length <= 17 || bar % 4 === 0) && bar * step : "Idle"}</b>
          </div>
        ))}
      </div>
    </section>
  );
}

export interface Part {
  /** Also the name of its colour. */
  key: string;
  title: string;
  amount: number;
  text: string;
  isUncertain?: boolean;
}

const NARROWEST_LABELLED = 0.12;

export function StackedBar({ label, parts }: { label: string; parts: Part[] }) {
  const whole = parts.reduce((sum, part) => sum + part.amount, 0);
  return (
    <ul class="stacked-bar" aria-label={label}>
      {parts
        .filter((part) => part.amount > 0)
        .map(({ key, title, amount, text, isUncertain }) => (
          <li
            key={key}
            class={isUncertain ? "hatched" : undefined}
            title={`${title} ${text}`}
            style={{ "--share": amount / whole, "--colour": `var(--${key})` }}
          >
            {amount / whole >= NARROWEST_LABELLED && (
              <span class="name">
                <strong>{text}</strong> {title}
              </span>
            )}
          </li>
        ))}
    </ul>
  );
}

export function Swatch({ colour, children }: { colour: string; children: string }) {
  return (
    <span class="module" style={{ "--colour": `var(--${colour})` }}>
      {children}
    </span>
  );
}

export function StateLegend() {
  return (
    <span class="legend">
      {STATES.map(({ key, title }) => (
        <Swatch key={key} colour={key}>
          {title}
        </Swatch>
      ))}
    </span>
  );
}
