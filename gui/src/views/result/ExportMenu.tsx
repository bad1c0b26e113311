import { useState } from "preact/hooks";
import { download, type Query } from "../../api/client";
import { baseName } from "../../model/format";
import type { Route } from "../../model/route";
import { groupingOf, type Viewpoint } from "../../model/viewpoints";
import { useReading } from "../../state/reading";
import { Menu } from "../common/fields";
import { Icon } from "../common/Icon";

const GROUP_KEYS: Record<string, string> = {
  function: "function",
  module: "module,function",
  thread: "thread,function",
  process: "process,thread",
  source: "source-file,source-line",
};

/** The command line's reports that hold what a view shows. */
function reportsOf(route: Route, viewpoint: Viewpoint): Query[] {
  const grouping = groupingOf(viewpoint, route.grouping);
  const keys = GROUP_KEYS[grouping] ?? `${grouping},function`;
  const reports: Record<string, Query[]> = {
    "bottom-up": [{ report: viewpoint.report ?? "hotspots", "group-by": keys }],
    "top-down": [{ report: "top-down" }],
    "caller-callee": [{ report: "gprof-cc" }],
    flame: [{ report: route.inverted ? "callstacks" : "top-down" }],
    source: ["source", "assembly"].map((report) => ({ report, function: route.function })),
  };
  const summaries = ["summary", viewpoint.summaryReport].filter(Boolean);
  return reports[route.view] ?? summaries.map((report) => ({ report }));
}

interface Download {
  title: string;
  summary: string;
  fileName: string;
  query: Query;
}

export function DownloadMenu({ route, items }: { route: string; items: Download[] }) {
  const [problem, setProblem] = useState("");
  const save = (item: Download, button: HTMLElement) =>
    download(route, item.query, item.fileName).then(
      () => button.closest<HTMLElement>(".menu")?.hidePopover(),
      (error: Error) => setProblem(error.message),
    );
  return (
    <Menu
      label={
        <>
          <Icon name="download" />
          Export
        </>
      }
      onToggle={() => setProblem("")}
    >
      <p class="muted">What is shown, with its filters</p>
      {items.map((item) => (
        <button
          type="button"
          key={item.title}
          class="menu-item"
          onClick={(event) => save(item, event.currentTarget)}
        >
          <span class={item.summary ? "format-name" : "capitalized"}>{item.title}</span>
          <span class="muted">{item.summary}</span>
        </button>
      ))}
      {problem && <p role="alert">{problem}</p>}
    </Menu>
  );
}

export function ExportMenu() {
  const { route, overview, selection, viewpoint } = useReading();
  const name = baseName(overview.path);
  const items = [
    ...reportsOf(route, viewpoint).flatMap((query) =>
      ["csv", "json"].map((format) => ({
        title: `${query.report} as ${format.toUpperCase()}`,
        summary: "",
        fileName: `${name}.${query.report}.${format}`,
        query: { ...selection, ...query, format },
      })),
    ),
    ...overview.export_formats.map((format) => ({
      title: format.name,
      summary: format.summary,
      fileName: `${name}.${format.extension}`,
      query: { ...selection, format: format.name },
    })),
  ];
  return <DownloadMenu route="export" items={items} />;
}
