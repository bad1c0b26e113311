import { useEffect } from "preact/hooks";
import type { Comparable, Comparison, Incomparable, Runs } from "../../api/comparing";
import {
  comparisonQuery,
  refusalText,
  SIDE_TITLES,
  SIDES,
  type Side,
  scaleOf,
  sideName,
  tableQuery,
} from "../../model/comparison";
import { sentence } from "../../model/format";
import { isFiltered, NO_FILTERS, NO_SELECTION, routeFragment } from "../../model/route";
import { useRunChooser } from "../../state/comparing";
import { refreshAll, useRequest } from "../../state/request";
import { navigate, openComparison, useRoute } from "../../state/route";
import { Awaited, Placeholder } from "../common/Awaited";
import { Select } from "../common/fields";
import { Icon } from "../common/Icon";
import { DownloadMenu } from "../result/ExportMenu";
import { Filters } from "../result/FilterBar";
import { DifferenceFlame } from "./DifferenceFlame";
import { DifferenceTable } from "./DifferenceTable";
import { Cautions } from "./figures";
import { VerdictBar } from "./VerdictBar";

const VIEWS = { summary: "Table", flame: "Flame Graph" };

function SideButton({ side }: { side: Side }) {
  const runs = useRoute()[side];
  const chooseRuns = useRunChooser();
  return (
    <button type="button" class="menu-button" title={runs.join("\n")} onClick={() => chooseRuns()}>
      <span class="muted">{SIDE_TITLES[side]}</span> <span class="name">{sideName(runs)}</span>
    </button>
  );
}

function Header({ reply }: { reply: Comparison | undefined }) {
  const route = useRoute();
  const event = reply?.is_comparable ? reply.event : route.event;
  const events = [...new Set([...(reply?.events ?? []), event])];
  const downloads = ["csv", "json"].map((format) => ({
    title: `difference as ${format.toUpperCase()}`,
    summary: "",
    fileName: `${sideName(route.baseline)} to ${sideName(route.candidate)}.${format}`,
    query: { ...tableQuery(route), threshold: route.threshold, format },
  }));
  return (
    <header class="result-header">
      <h1>Compare</h1>
      <div class="sides">
        <SideButton side="baseline" />
        <button
          type="button"
          class="quiet"
          title="Swap the sides"
          aria-label="Swap the sides"
          onClick={() => openComparison({ baseline: route.candidate, candidate: route.baseline })}
        >
          <Icon name="swap" />
        </button>
        <SideButton side="candidate" />
      </div>
      {(reply?.is_comparable ? events.length : (reply?.events.length ?? 0)) > 1 && (
        <Select
          label="Weight"
          value={event}
          options={Object.fromEntries(events.map((name) => [name, name || "Usual"]))}
          onChange={(name) => navigate({ event: name })}
        />
      )}
      {reply?.is_comparable && <DownloadMenu route="comparison/export" items={downloads} />}
      <nav class="tabs" aria-label="Views">
        {Object.entries(VIEWS).map(([view, title]) => (
          <a
            key={view}
            href={routeFragment({ ...route, ...NO_SELECTION, view })}
            aria-current={(view === "flame") === (route.view === "flame") ? "page" : undefined}
          >
            {title}
          </a>
        ))}
      </nav>
    </header>
  );
}

function ChooseButton({ label }: { label: string }) {
  const chooseRuns = useRunChooser();
  return (
    <button type="button" class="primary" onClick={() => chooseRuns()}>
      {label}
    </button>
  );
}

/** A failure, too, may come from a filter or a weight that was chosen for other runs. */
function Refusal({ reason, kind }: { reason: string; kind: Incomparable["kind"] | "failure" }) {
  const route = useRoute();
  const isFailure = kind === "failure";
  return (
    <div class="placeholder incomparable">
      <Icon name="warning" />
      <h2>{isFailure ? "This could not be shown" : "Not comparable"}</h2>
      <p role="alert">{sentence(refusalText(reason))}</p>
      <div class="controls">
        <ChooseButton label="Choose other runs…" />
        {isFailure && (
          <button type="button" onClick={refreshAll}>
            Try again
          </button>
        )}
        {kind === "incomplete" && (
          <button type="button" onClick={() => navigate({ incomplete: "allow" })}>
            Compare anyway
          </button>
        )}
        {isFiltered(route) && (
          <button type="button" onClick={() => navigate(NO_FILTERS)}>
            Clear the filters
          </button>
        )}
        {route.event && (
          <button type="button" onClick={() => navigate({ event: "" })}>
            Use the usual weight
          </button>
        )}
      </div>
    </div>
  );
}

function Compared({ comparison }: { comparison: Comparable & Runs }) {
  const { view } = useRoute();
  const scale = scaleOf(comparison);
  return (
    <>
      <VerdictBar comparison={comparison} scale={scale} />
      <Cautions concerns={comparison.concerns} />
      <div class="view">
        {view === "flame" ? (
          <DifferenceFlame key={comparison.event} scale={scale} />
        ) : (
          <DifferenceTable key={comparison.event} runs={comparison} scale={scale} />
        )}
      </div>
    </>
  );
}

function Body({ comparison }: { comparison: Comparison }) {
  const optionsOf = (key: keyof Comparison["choices"]) =>
    comparison.choices[key].toSorted().map((name) => ({ name, number: null, cost: "" }));
  const options = {
    process: optionsOf("process"),
    thread: optionsOf("thread"),
    module: optionsOf("module"),
    task: optionsOf("task"),
  };
  return (
    <>
      <Filters run={comparison} options={options} end={comparison.end_time} />
      {comparison.is_comparable ? (
        <Compared comparison={comparison} />
      ) : (
        <Refusal reason={comparison.reason} kind={comparison.kind} />
      )}
    </>
  );
}

/** Other runs start afresh, so that no figure of the last ones stands under their names. */
function ChosenRuns() {
  const route = useRoute();
  const isChosen = SIDES.every((side) => route[side].length);
  const request = useRequest<Comparison>(
    "comparison",
    isChosen ? { ...comparisonQuery(route), threshold: route.threshold } : null,
  );
  return (
    <>
      <Header reply={request.reply} />
      {request.error ? (
        <Refusal reason={request.error} kind="failure" />
      ) : isChosen ? (
        <Awaited request={request}>{(comparison) => <Body comparison={comparison} />}</Awaited>
      ) : (
        <Placeholder title="A comparison needs a baseline and a candidate">
          <ChooseButton label="Choose runs…" />
        </Placeholder>
      )}
    </>
  );
}

export function ComparePage() {
  const { baseline, candidate } = useRoute();
  const title = `${sideName(baseline)} → ${sideName(candidate)} – Sonde`;
  useEffect(() => {
    document.title = title;
    return () => {
      document.title = "Sonde";
    };
  }, [title]);
  return <ChosenRuns key={JSON.stringify([baseline, candidate])} />;
}
