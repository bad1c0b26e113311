import { useState } from "preact/hooks";
import type { Stacks } from "../../api/reading";
import { formatCount, formatPercent, shareOf } from "../../model/format";
import { isAboutWakers } from "../../model/remedy";
import { useReading } from "../../state/reading";
import { useRequest } from "../../state/request";
import { openFunction } from "../../state/route";
import { Awaited } from "../common/Awaited";
import { Icon } from "../common/Icon";

const STACK_LIMIT = 25;
const WEIGHTS_OF_WAITS = ["wait-time", "wait-count", "wall-time"];

function StackViewer({ reply }: { reply: Stacks }) {
  const { weight, colourOf } = useReading();
  const [wanted, setWanted] = useState(0);
  const index = Math.min(wanted, reply.stacks.length - 1);
  const stack = reply.stacks[index];
  if (!stack) return <p class="muted note">The selection has no samples.</p>;
  const shareOfStack = (cost: number[]) => shareOf(weight.of(cost), weight.of(reply.total));
  return (
    <>
      <div class="stack-heading">
        <span>
          <strong>{weight.format(weight.of(stack.cost))}</strong>{" "}
          {formatPercent(shareOfStack(stack.cost))}
          <span class="muted">
            {" "}
            · {index + 1} of {formatCount(reply.stack_count)}
          </span>
        </span>
        <button
          type="button"
          class="quiet back"
          aria-label="Heavier stack"
          disabled={!index}
          onClick={() => setWanted(index - 1)}
        >
          <Icon name="chevron" />
        </button>
        <button
          type="button"
          class="quiet"
          aria-label="Lighter stack"
          disabled={index + 1 === reply.stacks.length}
          onClick={() => setWanted(index + 1)}
        >
          <Icon name="chevron" />
        </button>
        <div class="stack-shares">
          {reply.stacks.map((other, at) => (
            <i
              key={at}
              class={at === index ? "current" : ""}
              style={{ "--share": shareOfStack(other.cost) }}
            />
          ))}
        </div>
      </div>
      <ol class="scroller frames">
        {stack.frames.map((id, depth) => {
          const frame = reply.functions[id];
          return (
            <li key={depth}>
              <button
                type="button"
                class="link module"
                style={{ "--colour": colourOf(frame?.module ?? "") }}
                disabled={!frame?.function}
                title={[frame?.function, frame?.module, frame?.place].filter(Boolean).join("\n")}
                onClick={() => openFunction(frame?.function ?? null)}
              >
                {frame?.label}
              </button>
            </li>
          );
        })}
      </ol>
    </>
  );
}

/** The selected node's heaviest stacks, innermost frame first. */
export function StackPane({ shape }: { shape: string }) {
  const { route, selection, weight, overview } = useReading();
  const unknownWakers = overview.concerns.find(isAboutWakers);
  const [wantsWakers, setWantsWakers] = useState(false);
  const hasWakers = WEIGHTS_OF_WAITS.includes(weight.event);
  const wakers = hasWakers && wantsWakers && !unknownWakers;
  const request = useRequest<Stacks>("stacks", {
    ...selection,
    shape,
    path: route.path,
    limit: STACK_LIMIT,
    wakers,
  });
  return (
    <aside class="pane stack-pane" aria-label="Heaviest stacks">
      <h2 class="pane-title">
        <span class="name">
          {wakers
            ? "Stacks that ended the waits"
            : route.path
              ? "Heaviest stacks of the selection"
              : "Heaviest stacks"}
        </span>
        {hasWakers && unknownWakers && (
          <span class="unavailable" title={unknownWakers.lines.join("\n")}>
            Wakers unknown
          </span>
        )}
        {hasWakers && !unknownWakers && (
          <button type="button" class="link" onClick={() => setWantsWakers(!wakers)}>
            {wakers ? "Waiters" : "Wakers"}
          </button>
        )}
      </h2>
      <Awaited request={request}>
        {(reply) => <StackViewer key={`${route.path} ${wakers}`} reply={reply} />}
      </Awaited>
    </aside>
  );
}
