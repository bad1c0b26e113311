import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { Icon } from "../common/Icon";
import { BrowseButton } from "./PathBrowser";

export interface Places {
  binary_directories: string[];
  source_directories: string[];
  source_maps: string[];
}

interface ListProps {
  title: string;
  help: string;
  values: string[];
  onChange(values: string[]): void;
  children: ComponentChildren;
}

function List({ title, help, values, onChange, children }: ListProps) {
  return (
    <section class="places" aria-label={title}>
      <header>
        <div>
          <h2>{title}</h2>
          <p class="help">{help}</p>
        </div>
        {children}
      </header>
      {values.map((value) => (
        <div key={value} class="place">
          <code class="name" title={value}>
            {value}
          </code>
          <button
            type="button"
            class="quiet"
            title="Remove"
            aria-label={`Remove ${value}`}
            onClick={() => onChange(values.filter((other) => other !== value))}
          >
            <Icon name="close" />
          </button>
        </div>
      ))}
    </section>
  );
}

interface Props {
  places: Places;
  focus?: "binaries" | "sources";
  onChange(places: Places): void;
}

/** Where binaries and sources are searched for: a result's own, or those for new results. */
export function PlacesEditor({ places, focus, onChange }: Props) {
  const [prefix, setPrefix] = useState("");
  const list = (key: keyof Places) => ({
    values: places[key],
    onChange: (values: string[]) => onChange({ ...places, [key]: values }),
  });
  const add = (key: keyof Places, value: string) =>
    list(key).onChange([...new Set([value, ...places[key]])]);
  return (
    <>
      <List
        title="Binaries"
        help="Trees with binaries and debug files. Only a matching build is used."
        {...list("binary_directories")}
      >
        <BrowseButton
          label="Locate…"
          title="Locate binaries"
          kinds={["directory"]}
          isFirst={focus === "binaries"}
          onChoose={(path) => add("binary_directories", path)}
        />
      </List>
      <List title="Sources" help="Trees with source files." {...list("source_directories")}>
        <BrowseButton
          label="Locate…"
          title="Locate sources"
          kinds={["directory"]}
          isFirst={focus === "sources"}
          onChoose={(path) => add("source_directories", path)}
        />
      </List>
      <List title="Source maps" help="For a tree that has moved." {...list("source_maps")}>
        <input
          type="text"
          aria-label="Path at build time"
          placeholder="Path at build time"
          spellcheck={false}
          value={prefix}
          onInput={(event) => setPrefix(event.currentTarget.value)}
          onKeyDown={(event) => event.key === "Enter" && event.preventDefault()}
        />
        <fieldset disabled={!prefix.trim()}>
          <BrowseButton
            label="Is now…"
            title="Locate the moved tree"
            kinds={["directory"]}
            onChoose={(path) => {
              add("source_maps", `${prefix.trim()}=${path}`);
              setPrefix("");
            }}
          />
        </fieldset>
      </List>
    </>
  );
}

export const PLACE_OPTIONS: [keyof Places, string][] = [
  ["binary_directories", "search-dir"],
  ["source_directories", "source-search-dir"],
  ["source_maps", "source-map"],
];

export function placesFrom(valuesOf: (key: keyof Places, option: string) => string[]): Places {
  const entries = PLACE_OPTIONS.map(([key, option]) => [key, valuesOf(key, option)]);
  return Object.fromEntries(entries);
}
