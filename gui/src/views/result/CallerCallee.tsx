import type { Stacks } from "../../api/reading";
import { useReading } from "../../state/reading";
import { useRequest } from "../../state/request";
import { navigate } from "../../state/route";
import { Placeholder } from "../common/Awaited";
import { Grid } from "./Grid";
import { StackPane } from "./StackPane";
import { RouteSearch, select } from "./Trees";

/** Its row may be far down the list. */
function ChosenFunction() {
  const { route, selection } = useReading();
  const { reply } = useRequest<Stacks>("stacks", {
    ...selection,
    shape: "functions",
    path: route.path,
    limit: 1,
  });
  const chosen = reply?.functions[Number(route.path)];
  return (
    <div class="toolbar">
      <strong class="name" title={chosen?.function ?? ""}>
        {chosen?.label}
      </strong>
    </div>
  );
}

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
            <ChosenFunction />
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
