import { groupingLack } from "../../model/lacks";
import { NO_SELECTION } from "../../model/route";
import { groupingOf, groupingsOf } from "../../model/viewpoints";
import { useReading } from "../../state/reading";
import { navigate, useRoute } from "../../state/route";
import { SearchBox, Select } from "../common/fields";
import { MetricLegend } from "../summary/Counters";
import { Notice } from "./Concerns";
import { Grid } from "./Grid";
import { StackPane } from "./StackPane";

export function select(path: string): void {
  navigate({ path }, "replace");
}

export function RouteSearch({ label }: { label: string }) {
  return (
    <SearchBox
      label={label}
      value={useRoute().search}
      onInput={(search) => navigate({ search }, "replace")}
    />
  );
}

export function BottomUp() {
  const { route, viewpoint, overview } = useReading();
  const groupings = groupingsOf(viewpoint);
  const shape = groupingOf(viewpoint, route.grouping);
  return (
    <>
      <div class="pane">
        <div class="toolbar">
          <Select
            label="Grouping"
            value={shape}
            options={groupings}
            onChange={(grouping) => navigate({ ...NO_SELECTION, grouping })}
          />
          <RouteSearch label="Find a row" />
          <MetricLegend>Double-click a function for its source</MetricLegend>
        </div>
        <Notice isBanner>{groupingLack(overview.run, shape)}</Notice>
        <Grid
          key={shape}
          title={groupings[shape] ?? ""}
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
