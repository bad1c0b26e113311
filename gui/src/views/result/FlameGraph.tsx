import type { Flame } from "../../api/reading";
import { type Box, STATES } from "../../model/flame";
import { formatPercent, shareOf } from "../../model/format";
import { useReading } from "../../state/reading";
import { useRequest } from "../../state/request";
import { navigate, openFunction } from "../../state/route";
import { Awaited } from "../common/Awaited";
import { FLAME_RESOLUTION, FlameCanvas, ZoomControls } from "../common/FlameCanvas";
import { Select } from "../common/fields";
import { StateLegend, Swatch } from "../summary/charts";
import { ModuleName, NoSamples } from "./cells";
import { StackPane } from "./StackPane";
import { RouteSearch } from "./Trees";

const HEAT_STEPS = [0.002, 0.01, 0.05];

function heatOf(box: Box, whole: number): string {
  const self = box.weight - box.children.reduce((sum, child) => sum + child.weight, 0);
  return `var(--heat-${box.isAbove ? 0 : HEAT_STEPS.filter((step) => self >= step * whole).length})`;
}

const rootLabel = (box: Box) => (box.states.length ? "All thread time" : "All samples");

const COLOURINGS = { module: "By module", heat: "By own cost" };

function useColouring() {
  const { route, weight } = useReading();
  const options = weight.event === "wall-time" ? { state: "By state", ...COLOURINGS } : COLOURINGS;
  const names = Object.keys(options);
  return { options, chosen: names.find((name) => name === route.colour) ?? names[0] ?? "" };
}

function stateBands(box: Box): [string, number][] {
  return STATES.map(({ key }, index) => [
    `var(--${key})`,
    shareOf(box.states[index] ?? 0, box.weight),
  ]);
}

function Readout({ flame, box }: { flame: Flame; box: Box }) {
  const { weight } = useReading();
  const named = flame.functions[box.functionId];
  if (!named) return null;
  return (
    <>
      <strong>{weight.format(box.weight)}</strong>
      <span>{formatPercent(shareOf(box.weight, flame.nodes[0]?.[2] ?? 0))}</span>
      <span class="name" title={named.function ?? ""}>
        {box.depth ? named.label : rootLabel(box)}
      </span>
      <ModuleName name={named.module} />
      <span class="muted spacer">{named.place}</span>
      {STATES.map(({ key, title }, index) =>
        box.states[index] ? (
          <Swatch key={key} colour={key}>{`${title} ${weight.format(box.states[index])}`}</Swatch>
        ) : null,
      )}
    </>
  );
}

function Flames({ flame }: { flame: Flame }) {
  const { colourOf } = useReading();
  const namedOf = (box: Box) => flame.functions[box.functionId];
  const colouring = useColouring().chosen;
  return (
    <FlameCanvas
      flame={flame}
      labelOf={(box) => (box.depth ? (namedOf(box)?.label ?? "") : rootLabel(box))}
      bandsOf={(box) => {
        if (colouring === "state") return stateBands(box);
        if (colouring === "module") return [[colourOf(namedOf(box)?.module ?? ""), 1]];
        return [[heatOf(box, flame.nodes[flame.root_depth]?.[2] ?? 0), 1]];
      }}
      readoutOf={(box) => <Readout flame={flame} box={box} />}
      openerOf={(box) => () => openFunction(namedOf(box)?.function ?? null)}
    />
  );
}

export function FlameGraph() {
  const { route, selection } = useReading();
  const query = {
    ...selection,
    path: route.root,
    inverted: route.inverted,
    search: route.search,
    resolution: FLAME_RESOLUTION,
  };
  const request = useRequest<Flame>("flame", query);
  const colouring = useColouring();
  const whole = request.reply?.nodes[0]?.[2] ?? 0;
  return (
    <>
      <div class="pane">
        <div class="toolbar">
          <RouteSearch label="Search functions" />
          {route.search && (
            <output>{formatPercent(shareOf(request.reply?.matched ?? 0, whole))} matched</output>
          )}
          <span class="spacer" />
          {colouring.chosen === "state" && !route.root && !route.search && <StateLegend />}
          <ZoomControls />
          <Select
            label="Colour"
            value={colouring.chosen}
            options={colouring.options}
            onChange={(colour) => navigate({ colour }, "replace")}
          />
        </div>
        <Awaited request={request}>
          {(flame) => (whole ? <Flames flame={flame} /> : <NoSamples />)}
        </Awaited>
      </div>
      <StackPane shape={route.inverted ? "function" : "top-down"} />
    </>
  );
}
