import type { ComponentChildren } from "preact";
import { useMemo, useState } from "preact/hooks";
import type { Choice, Run } from "../../api/reading";
import { formatCount } from "../../model/format";
import { lacks, lackText } from "../../model/lacks";
import { type CHOICE_KEYS, isFiltered, NO_FILTERS, NO_SELECTION, toggled } from "../../model/route";
import { parseRange } from "../../model/time";
import { offeredViewpoints } from "../../model/viewpoints";
import { useReading } from "../../state/reading";
import { navigate, useRoute } from "../../state/route";
import { Menu, SearchBox, Select } from "../common/fields";
import { Icon } from "../common/Icon";

const LISTED_CHOICES = 150;

type Key = (typeof CHOICE_KEYS)[number];

/** One of the things that a filter can choose. */
export interface Option {
  name: string;
  number: number | null;
  /** Its cost, as text. */
  cost: string;
}

const valueOfChoice = (choice: Option) => `${choice.number ?? choice.name}`;

function ChoiceList({ name, choices }: { name: Key; choices: Option[] }) {
  const route = useRoute();
  const [search, setSearch] = useState("");
  const found = choices.filter((choice) =>
    `${choice.name} ${choice.number ?? ""}`.toLowerCase().includes(search.toLowerCase()),
  );
  return (
    <>
      <SearchBox label={`Find a ${name}`} value={search} onInput={setSearch} autofocus />
      <div class="choices">
        {found.slice(0, LISTED_CHOICES).map((choice, index) => (
          <label key={index} class="menu-item">
            <input
              type="checkbox"
              checked={route[name].includes(valueOfChoice(choice))}
              onChange={() => navigate({ [name]: toggled(route[name], valueOfChoice(choice)) })}
            />
            <span class="name">
              {choice.name} <span class="muted">{choice.number}</span>
            </span>
            <span class="muted">{choice.cost}</span>
          </label>
        ))}
        {found.length > LISTED_CHOICES && (
          <p class="muted">
            and {formatCount(found.length - LISTED_CHOICES)} more; type to narrow them
          </p>
        )}
        {!found.length && <p class="muted">No {name} has that name</p>}
      </div>
    </>
  );
}

function ChoiceFilter({ name, choices }: { name: Key; choices: Option[] }) {
  const [isOpen, setOpen] = useState(false);
  const chosen = useRoute()[name];
  const only = choices.find((choice) => valueOfChoice(choice) === chosen[0])?.name ?? chosen[0];
  const value = chosen.length > 1 ? `${chosen.length} chosen` : (only ?? "All");
  return (
    <Menu
      isActive={chosen.length > 0}
      onToggle={setOpen}
      label={
        <>
          <span class="muted capitalized">{name}</span> <span class="name">{value}</span>
        </>
      }
    >
      {isOpen && <ChoiceList name={name} choices={choices} />}
    </Menu>
  );
}

function TimeFilter({ end }: { end: number }) {
  const route = useRoute();
  const whole = { from: 0, to: end };
  const apply = (input: HTMLInputElement) => {
    const time = input.value.replace(/[\ss]/g, "").replace(/[-–]/, ":");
    input.setCustomValidity(
      !time || parseRange(time, whole) ? "" : "Write FROM:TO in seconds, as in 1.5:4",
    );
    if (input.reportValidity()) navigate({ time });
  };
  return (
    <label class="field">
      Time
      <input
        key={route.time}
        class={route.time ? "time active" : "time"}
        defaultValue={route.time}
        placeholder="from:to"
        onChange={(event) => apply(event.currentTarget)}
      />
    </label>
  );
}

export function ViewpointSwitch() {
  const { overview, viewpoint, weight, weights } = useReading();
  const offered = offeredViewpoints(overview).map(({ name, title }) => [name, title]);
  const usual = { ...NO_SELECTION, event: "", grouping: "", sort: "" };
  return (
    <>
      <Select
        label="Viewpoint"
        value={viewpoint.name}
        options={Object.fromEntries(offered)}
        onChange={(name) => navigate({ ...usual, viewpoint: name })}
      />
      {weights.length > 1 && (
        <Select
          label="Weight"
          value={weight.event}
          options={Object.fromEntries(weights.map(({ event, title }) => [event, title]))}
          onChange={(event) => navigate({ event, sort: "" })}
        />
      )}
    </>
  );
}

export type Options = Record<Key, Option[]>;

interface FiltersProps {
  run: Pick<Run, "lacks">;
  options: Options;
  /** The last moment, in seconds. */
  end: number;
  /** Follows the filters. */
  children?: ComponentChildren;
}

export function Filters({ run, options, end, children }: FiltersProps) {
  const route = useRoute();
  return (
    <section class="toolbar filter-bar" aria-label="Filters">
      {!lacks(run, "threads") && (
        <>
          <ChoiceFilter name="process" choices={options.process} />
          <ChoiceFilter name="thread" choices={options.thread} />
        </>
      )}
      {!lacks(run, "modules") && <ChoiceFilter name="module" choices={options.module} />}
      {options.task.length > 0 && <ChoiceFilter name="task" choices={options.task} />}
      {route.filter.map((filter) => (
        <button
          key={filter}
          type="button"
          class="menu-button active"
          title={`Remove the filter ${filter}`}
          onClick={() => navigate({ filter: toggled(route.filter, filter) })}
        >
          <span class="name">{filter}</span>
          <Icon name="close" />
        </button>
      ))}
      {!lacks(run, "time") && <TimeFilter end={end} />}
      {children}
      {isFiltered(route) && (
        <button type="button" class="quiet" onClick={() => navigate(NO_FILTERS)}>
          <Icon name="close" />
          Clear
        </button>
      )}
      <span class="spacer" />
      <Select
        label="Inlined"
        value={route.inline}
        options={{ on: "Show", off: "Hide" }}
        onChange={(inline) => navigate({ ...NO_SELECTION, inline })}
      />
      {!lacks(run, "modules") && (
        <Select
          label="Stacks"
          value={route.stacks}
          options={{ all: "All code", "user-plus-one": "User + 1", "user-only": "User only" }}
          onChange={(stacks) => navigate({ ...NO_SELECTION, stacks })}
        />
      )}
    </section>
  );
}

export function FilterBar() {
  const { overview, weight } = useReading();
  const { run } = overview;
  const ranked = (choices: Choice[]) =>
    choices
      .toSorted((a, b) => weight.of(b.cost) - weight.of(a.cost))
      .map((choice) => ({ ...choice, cost: weight.format(weight.of(choice.cost)) }));
  const options = useMemo(
    () => ({
      process: ranked(overview.processes),
      thread: ranked(overview.threads),
      module: ranked(overview.modules),
      task: ranked(overview.tasks),
    }),
    [overview, weight.event],
  );
  return (
    <Filters run={run} options={options} end={run.start_time + (run.elapsed_time ?? 0)}>
      <span class="muted name">
        {lackText(run, ["threads", "modules", "time"]).replace(/.+/, "$& to filter by")}
      </span>
    </Filters>
  );
}
