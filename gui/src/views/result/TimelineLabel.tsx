import type { Lane } from "../../api/timeline";
import { formatCount, formatValue } from "../../model/format";
import { toggled } from "../../model/route";
import { useReading } from "../../state/reading";
import { navigate } from "../../state/route";
import { Icon } from "../common/Icon";

interface Props {
  lane: Lane;
  isOpen: boolean;
  onOpen(): void;
}

function ThreadsLabel({ lane, isOpen, onOpen }: Props) {
  const { route, weight } = useReading();
  const isGroup = lane.tid === null;
  return (
    <button
      type="button"
      class={lane.is_member ? "lane member" : "lane"}
      aria-expanded={isGroup ? isOpen : undefined}
      aria-pressed={isGroup ? undefined : route.thread.includes(`${lane.tid}`)}
      title={isGroup ? "Show or hide its threads" : "Add to or take from the thread filter"}
      onClick={isGroup ? onOpen : () => navigate({ thread: toggled(route.thread, `${lane.tid}`) })}
    >
      {isGroup && <Icon name="chevron" />}
      <span class="name">
        {lane.name}{" "}
        <span class="muted">{isGroup ? `× ${formatCount(lane.thread_count)}` : lane.tid}</span>
      </span>
      <span class="muted">{weight.format(lane.weight)}</span>
    </button>
  );
}

function EventsLabel({ lane, isOpen, onOpen }: Props) {
  return (
    <button
      type="button"
      class="lane"
      aria-expanded={isOpen}
      title="Show or hide each event"
      onClick={onOpen}
    >
      <Icon name="chevron" />
      <span class="name">
        Events <span class="muted">× {lane.weight}</span>
      </span>
    </button>
  );
}

function EventLabel({ lane }: Props) {
  const { overview, weight } = useReading();
  const unit = overview.events.find(({ name }) => name === lane.name)?.unit ?? "count";
  return (
    <button
      type="button"
      class="lane member"
      aria-pressed={weight.event === lane.name}
      title="Weigh every view by this event"
      onClick={() => navigate({ event: lane.name })}
    >
      <span class="name">{lane.name}</span>
      <span class="muted">{formatValue(lane.weight, unit)}</span>
    </button>
  );
}

function TasksLabel({ lane }: Props) {
  return (
    <div class="lane annotated">
      <span class="name">{lane.depth ? `level ${lane.depth + 1}` : "tasks"}</span>
      <span>{formatCount(lane.weight)}</span>
    </div>
  );
}

function FramesLabel({ lane }: Props) {
  return (
    <div class="lane">
      <span class="name">
        {lane.name} <span class="muted">frames</span>
      </span>
      <span class="muted">{formatCount(lane.weight)}</span>
    </div>
  );
}

const LABELS = {
  threads: ThreadsLabel,
  events: EventsLabel,
  event: EventLabel,
  tasks: TasksLabel,
  frames: FramesLabel,
};

export function TimelineLabel(props: Props) {
  const Label = LABELS[props.lane.kind];
  return <Label {...props} />;
}
