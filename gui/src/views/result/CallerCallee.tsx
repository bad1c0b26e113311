import { useReading } from "../../state/reading";
import { navigate } from "../../state/route";
import { Placeholder } from "../common/Awaited";
import { Grid } from "./Grid";
import { StackPane } from "./StackPane";
import { RouteSearch, select } from "./Trees";

export function CallerCallee() {
  const { path, search } = useReading().route;
  const neighbours = {
    root: path,
    isCompact: true,
    isIndex: true,
    onSelect: (next: string) => navigate({ path: next }),
  };
  return (
    <>
      <div class="pane wider">
        <div class="toolbar">
          <RouteSearch label="Find a function" />
        </div>
        <Grid
          title="Function"
          shape="functions"
          search={search}
          selected={path}
          showsSelf
          isCompact
          onSelect={select}
        />
      </div>
      <div class="pane stacked">
        {path ? (
          <>
            <Grid title="Callers" shape="callers" emptyText="Nothing calls it" {...neighbours} />
            <Grid
              title="Callees"
              shape="callees"
              emptyText="It calls nothing that was sampled"
              {...neighbours}
            />
          </>
        ) : (
          <Placeholder title="Choose a function">
            <p>Its callers and callees appear here.</p>
          </Placeholder>
        )}
      </div>
      <StackPane shape="functions" />
    </>
  );
}
