import { NO_SELECTION } from "../../model/route";
import { useReading } from "../../state/reading";
import { navigate } from "../../state/route";
import { SearchBox, Select } from "../common/fields";
import { Grid } from "./Grid";
import { StackPane } from "./StackPane";

const GROUPINGS: Record<string, string> = {
  function: "Function / Call Stack",
  module: "Module / Function / Call Stack",
  thread: "Thread / Function",
  process: "Process / Thread",
  source: "Source File / Line",
};

export function select(path: string): void {
  navigate({ path }, "replace");
}

export function RouteSearch({ label }: { label: string }) {
  return (
    <SearchBox
      label={label}
      value={useReading().route.search}
      onInput={(search) => navigate({ search }, "replace")}
    />
  );
}

export function BottomUp() {
  const { route } = useReading();
  const shape = route.grouping in GROUPINGS ? route.grouping : "function";
  return (
    <>
      <div class="pane">
        <div class="toolbar">
          <Select
            label="Grouping"
            value={shape}
            options={GROUPINGS}
            onChange={(grouping) => navigate({ ...NO_SELECTION, grouping })}
          />
          <RouteSearch label="Find a row" />
          <span class="hint">Double-click a function for its source</span>
        </div>
        <Grid
          key={shape}
          title={GROUPINGS[shape] ?? ""}
          shape={shape}
          search={route.search}
          selected={route.path}
          onSelect={select}
        />
      </div>
      <StackPane shape={shape} />
    </>
  );
}

export function TopDown() {
  return (
    <>
      <Grid
        title="Function Stack"
        shape="top-down"
        selected={useReading().route.path}
        showsSelf
        opensHotPath
        onSelect={select}
      />
      <StackPane shape="top-down" />
    </>
  );
}
