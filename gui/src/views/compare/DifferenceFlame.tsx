import type { Change, DifferenceFlame as Flame } from "../../api/comparing";
import {
  colourOfChange,
  comparisonQuery,
  directionOf,
  formatChange,
  type Scale,
  SIDE_TITLES,
  type Side,
} from "../../model/comparison";
import type { Box } from "../../model/flame";
import { formatPercent, shareOf } from "../../model/format";
import { useRequest } from "../../state/request";
import { navigate, openComparedFunction, useRoute } from "../../state/route";
import { Awaited, Placeholder } from "../common/Awaited";
import { FLAME_RESOLUTION, FlameCanvas, ZoomControls } from "../common/FlameCanvas";
import { Select } from "../common/fields";
import { Segments } from "../common/form";
import { RouteSearch } from "../result/Trees";
import { ChangeMark } from "./figures";

const COLOURINGS = { total: "With callees", self: "Own cost" };
const NO_CHANGE = {
  baseline: 0,
  candidate: 0,
  difference: 0,
  change: 0,
  noise: 0,
  significant: false,
};

function Legend({ scale: { words } }: { scale: Scale }) {
  const steps = (...names: string[]) =>
    names.map((name) => <i key={name} style={{ background: `var(--${name})` }} />);
  return (
    <span class="legend change-legend" title={`Grey: ${words.noise.toLowerCase()}`}>
      {words.faster}
      <span>
        {steps("faster-3", "faster-2", "faster-1", "heat-0", "slower-1", "slower-2", "slower-3")}
      </span>
      {words.slower}
    </span>
  );
}

function TipRow({ title, change, scale }: { title: string; change: Change; scale: Scale }) {
  return (
    <tr>
      <th>{title}</th>
      <td>{scale.format(change.baseline)}</td>
      <td>{scale.format(change.candidate)}</td>
      <td>{scale.formatSigned(change.difference)}</td>
      <td>
        <ChangeMark change={change} scale={scale} />
      </td>
      <td class="muted">±{scale.format(change.noise)}</td>
    </tr>
  );
}

interface Props {
  flame: Flame;
  scale: Scale;
  colouring: keyof typeof COLOURINGS;
}

function Flames({ flame, scale, colouring }: Props) {
  const namedOf = (box: Box) => flame.functions[box.functionId];
  const labelOf = (box: Box) => (box.depth ? (namedOf(box)?.label ?? "") : "All samples");
  const changeOf = (box: Box, part = colouring) => flame.changes[box.index]?.[part] ?? NO_CHANGE;
  const hasSelf = flame.changes[0]?.self !== undefined;
  const tipOf = (box: Box) => (
    <>
      <div class="name">
        <strong>{labelOf(box)}</strong> <span class="muted">{namedOf(box)?.module}</span>
      </div>
      <table>
        <tr>
          <td />
          <th>Baseline</th>
          <th>Candidate</th>
          <th>Difference</th>
          <th>Change</th>
          <th>Noise</th>
        </tr>
        <TipRow
          title={hasSelf ? COLOURINGS.total : "Cost"}
          change={changeOf(box, "total")}
          scale={scale}
        />
        {hasSelf && <TipRow title={COLOURINGS.self} change={changeOf(box, "self")} scale={scale} />}
      </table>
    </>
  );
  const readoutOf = (box: Box) => {
    const change = changeOf(box);
    return (
      <>
        <strong>{scale.formatSigned(change.difference)}</strong>
        <ChangeMark change={change} scale={scale} />
        <span class="name" title={namedOf(box)?.function ?? ""}>
          {labelOf(box)}
        </span>
        <span class="muted">
          {hasSelf && `${COLOURINGS[colouring]}: `}
          {scale.format(change.baseline)} → {scale.format(change.candidate)},{" "}
          {scale.words[directionOf(change)].toLowerCase()}
        </span>
      </>
    );
  };
  return (
    <FlameCanvas
      flame={flame}
      isFlat
      labelOf={labelOf}
      noteOf={(box) => (changeOf(box).significant ? formatChange(changeOf(box)) : "")}
      bandsOf={(box) => [[colourOfChange(changeOf(box)), 1]]}
      tipOf={tipOf}
      readoutOf={readoutOf}
      openerOf={(box) => () => openComparedFunction(namedOf(box)?.function, changeOf(box, "total"))}
    />
  );
}

export function DifferenceFlame({ scale }: { scale: Scale }) {
  const route = useRoute();
  const side: Side = route.widths === "baseline" ? "baseline" : "candidate";
  const colouring = route.colour === "self" && !route.inverted ? "self" : "total";
  const request = useRequest<Flame>("comparison/flame", {
    ...comparisonQuery(route),
    widths: side,
    path: route.root,
    inverted: route.inverted,
    search: route.search,
    resolution: FLAME_RESOLUTION,
  });
  const whole = request.reply?.nodes[0]?.[2] ?? 0;
  const hidden = request.reply?.hidden ?? 0;
  const other: Side = side === "baseline" ? "candidate" : "baseline";
  const chooseWidths = (widths: Side) => navigate({ widths: widths === "baseline" ? widths : "" });
  return (
    <div class="pane">
      <div class="toolbar">
        <RouteSearch label="Search functions" />
        {route.search && (
          <output class="name">
            {formatPercent(shareOf(request.reply?.matched ?? 0, whole))} matched
          </output>
        )}
        <span class="field">
          Widths
          <Segments label="Widths" value={side} options={SIDE_TITLES} onChange={chooseWidths} />
        </span>
        <span class="spacer" />
        <ZoomControls />
        {!route.inverted && (
          <Select
            label="Colour"
            value={colouring}
            options={COLOURINGS}
            onChange={(colour) => navigate({ colour }, "replace")}
          />
        )}
      </div>
      <Awaited request={request}>
        {(flame) =>
          whole ? (
            <Flames flame={flame} scale={scale} colouring={colouring} />
          ) : (
            <Placeholder title={`No sample of the ${side} passes the filters`} />
          )
        }
      </Awaited>
      <div class="toolbar flame-foot">
        <Legend scale={scale} />
        {hidden > 0 && (
          <button type="button" class="link" onClick={() => chooseWidths(other)}>
            {scale.format(hidden)} is in stacks that only the {other} has: show its widths
          </button>
        )}
      </div>
    </div>
  );
}
