import type { ComponentChildren } from "preact";
import { useId } from "preact/hooks";
import { Icon } from "./Icon";

interface SelectProps {
  label: string;
  value: string;
  options: Record<string, string>;
  onChange(value: string): void;
}

export function Select({ label, value, options, onChange }: SelectProps) {
  const id = useId();
  return (
    <span class="field">
      <label for={id}>{label}</label>
      <select id={id} value={value} onChange={(event) => onChange(event.currentTarget.value)}>
        {Object.entries(options).map(([key, text]) => (
          <option key={key} value={key}>
            {text}
          </option>
        ))}
      </select>
    </span>
  );
}

export function SearchBox(props: {
  label: string;
  value: string;
  onInput(value: string): void;
  autofocus?: boolean;
}) {
  return (
    <span class="search-box">
      <Icon name="search" />
      <input
        type="search"
        aria-label={props.label}
        placeholder={props.label}
        value={props.value}
        autofocus={props.autofocus}
        spellcheck={false}
        onInput={(event) => props.onInput(event.currentTarget.value)}
      />
    </span>
  );
}

interface MenuProps {
  label: ComponentChildren;
  isActive?: boolean;
  onToggle?(isOpen: boolean): void;
  children: ComponentChildren;
}

const MENU_WIDTH = 340;

/** A button with a panel under it. The browser closes the panel on Escape or a click elsewhere. */
export function Menu({ label, isActive, onToggle, children }: MenuProps) {
  const id = useId();
  const place = (event: ToggleEvent & { currentTarget: HTMLElement }) => {
    const button = event.currentTarget.previousElementSibling?.getBoundingClientRect();
    event.currentTarget.style.top = `${(button?.bottom ?? 0) + 4}px`;
    event.currentTarget.style.left = `${Math.min(button?.left ?? 0, innerWidth - MENU_WIDTH - 12)}px`;
    onToggle?.(event.newState === "open");
  };
  return (
    <>
      <button
        type="button"
        class={isActive ? "menu-button active" : "menu-button"}
        popovertarget={id}
      >
        {label}
        <Icon name="chevron" />
      </button>
      <div id={id} class="menu" popover="auto" style={{ width: MENU_WIDTH }} onBeforeToggle={place}>
        {children}
      </div>
    </>
  );
}
