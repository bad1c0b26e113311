import type { ComponentType } from "preact";
import { useEffect } from "preact/hooks";
import type { Overview } from "../../api/reading";
import { baseName } from "../../model/format";
import { lacks, lackText } from "../../model/lacks";
import { measuresFor } from "../../model/measure";
import { NO_SELECTION, type Route, routeFragment, selectionQuery } from "../../model/route";
import { viewpointOf } from "../../model/viewpoints";
import { useRunChooser } from "../../state/comparing";
import { dialog } from "../../state/dialogs";
import { type Reading, ReadingContext, useReading } from "../../state/reading";
import { useRequest } from "../../state/request";
import { useRoute } from "../../state/route";
import { Awaited } from "../common/Awaited";
import { Icon } from "../common/Icon";
import { SummaryView } from "../summary/SummaryView";
import { CallerCallee } from "./CallerCallee";
import { ConcernBanner, Notice } from "./Concerns";
import { ExportMenu } from "./ExportMenu";
import { FilterBar, ViewpointSwitch } from "./FilterBar";
import { FlameGraph } from "./FlameGraph";
import { SourceView } from "./SourceView";

import { TimelinePane } from "./TimelinePane";
import { BottomUp, TopDown } from "./Trees";

const VIEWS: Record<string, { title: string; Pane: ComponentType }> = {
  summary: { title: "Summary", Pane: SummaryView },
  "bottom-up": { title: "Bottom-up", Pane: BottomUp },
  "top-down": { title: "Top-down Tree", Pane: TopDown },
  "caller-callee": { title: "Caller/Callee", Pane: CallerCallee },
  flame: { title: "Flame Graph", Pane: FlameGraph },
  source: { title: "Source", Pane: SourceView },
};

const MODULE_COLOURS = 6;

function readingOf(route: Route, overview: Overview): Reading {
  const viewpoint = viewpointOf(overview, route.viewpoint);
  const measures = measuresFor(overview, viewpoint, route);
  const sorted = [measures.weightColumn, ...measures.columns].find(
    ({ key }) => key === route.sort.slice(1),
  );
  const isKernel = (name: string) => name === "vmlinux" || name.endsWith(".ko");
  const ranked = overview.modules
    .filter((module) => !isKernel(module.name))
    .sort((a, b) => measures.weight.of(b.cost) - measures.weight.of(a.cost))
    .map((module) => module.name);
  const colourOf = (module: string) => {
    const rank = ranked.indexOf(module);
    if (isKernel(module)) return "var(--kernel)";
    return rank >= 0 && rank < MODULE_COLOURS ? `var(--module-${rank})` : "var(--module-other)";
  };
  return {
    route,
    overview,
    viewpoint,
    selection: selectionQuery({ ...route, event: measures.weight.event }),
    sort: sorted ? { key: sorted.key, isAscending: route.sort.startsWith("+") } : null,
    ...measures,
    colourOf,
  };
}

function Header() {
  const { route, overview } = useReading();
  const chooseRuns = useRunChooser();
  const { command, target, state, imported_format } = overview.run;
  return (
    <header class="result-header">
      <h1>{baseName(overview.path)}</h1>
      {state === "partial" && <span class="badge warning">partial</span>}
      <span class="subject" title={command}>
        {imported_format && `Imported ${imported_format} data `}
        <code>{command}</code>
        {target.hostname && ` on ${target.hostname}`}
      </span>
      <ViewpointSwitch />
      <button type="button" onClick={() => dialog.set({ kind: "search", focus: "binaries" })}>
        <Icon name="folder" />
        Search directories
      </button>
      <button type="button" onClick={() => chooseRuns()}>
        <Icon name="compare" />
        Compare
      </button>
      <ExportMenu />
      <nav class="tabs" aria-label="Views">
        {Object.entries(VIEWS).map(([view, { title }]) => (
          <a
            key={view}
            href={routeFragment({ ...route, ...NO_SELECTION, view })}
            aria-current={view === route.view ? "page" : undefined}
          >
            {title}
          </a>
        ))}
      </nav>
    </header>
  );
}

export function ResultPage() {
  const route = useRoute();
  const request = useRequest<Overview>("overview", { result: route.result });
  useEffect(() => {
    document.title = `${baseName(route.result)} – Sonde`;
    return () => {
      document.title = "Sonde";
    };
  }, [route.result]);
  const Pane = VIEWS[route.view]?.Pane ?? SummaryView;
  return (
    <Awaited request={request}>
      {(overview) => (
        <ReadingContext.Provider value={readingOf(route, overview)}>
          <Header />
          <FilterBar />
          {Pane !== SummaryView && Pane !== SourceView && (
            <>
              <ConcernBanner />
              <Notice isBanner>{lackText(overview.run, ["stacks"])}</Notice>
            </>
          )}
          <div class="view">
            <Pane />
          </div>
          {lacks(overview.run, "time") ? (
            <p class="no-timeline muted note">
              {lackText(overview.run, ["time"])}, so there is no timeline
            </p>
          ) : (
            <TimelinePane />
          )}
        </ReadingContext.Provider>
      )}
    </Awaited>
  );
}
