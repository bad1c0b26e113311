import type { ComponentChildren } from "preact";
import { useId, useRef } from "preact/hooks";
import { Icon } from "./Icon";

export function Problem({ text }: { text?: string }) {
  if (!text) return null;
  // A message may start with a file's name, whose case matters.
  const shown = text.replace(/^(cannot|there|the|no|an?|it|that|on|stopped|interrupted) /, (word) =>
    word.replace(/^./, (letter) => letter.toUpperCase()),
  );
  return (
    <div class="concern problem" role="alert">
      <Icon name="warning" />
      <p>{shown}</p>
    </div>
  );
}

interface RowProps {
  label: string;
  help?: string;
  isSuggested?: boolean;
  children(id: string): ComponentChildren;
}

export function Row({ label, help, isSuggested, children }: RowProps) {
  const id = useId();
  return (
    <div class={isSuggested ? "form-row suggested" : "form-row"}>
      <label for={id}>{label}</label>
      <div class="controls">{children(id)}</div>
      {help && <p class="help">{help}</p>}
    </div>
  );
}

export interface TextProps {
  label: string;
  value: string;
  onInput(value: string): void;
  onEnter?(): void;
  placeholder?: string;
  help?: string;
  unit?: string;
  isList?: boolean;
  isFirst?: boolean;
  /** Follows the field. */
  children?: ComponentChildren;
}

export function TextRow(props: TextProps) {
  const { value, onEnter } = props;
  const common = {
    value,
    placeholder: props.placeholder,
    spellcheck: false,
    autocomplete: "off",
    "data-first": props.isFirst || undefined,
    onInput: (event: { currentTarget: { value: string } }) =>
      props.onInput(event.currentTarget.value),
  };
  return (
    <Row label={props.label} help={props.help}>
      {(id) => (
        <>
          {props.isList ? (
            <textarea id={id} rows={Math.min(value.split("\n").length, 6)} {...common} />
          ) : (
            <input
              id={id}
              type="text"
              class={props.unit ? "amount" : undefined}
              onKeyDown={(event) => event.key === "Enter" && onEnter?.()}
              {...common}
            />
          )}
          {props.unit && <span class="muted">{props.unit}</span>}
          {props.children}
        </>
      )}
    </Row>
  );
}

interface CheckProps {
  label: string;
  isOn: boolean;
  isSuggested?: boolean;
  onChange(isOn: boolean): void;
}

export function CheckRow({ label, isOn, isSuggested, onChange }: CheckProps) {
  return (
    <div class={isSuggested ? "form-row suggested" : "form-row"}>
      <label class="controls">
        <input
          type="checkbox"
          checked={isOn}
          onChange={(event) => onChange(event.currentTarget.checked)}
        />
        {label}
      </label>
    </div>
  );
}

interface SegmentsProps<Value extends string> {
  label: string;
  value: Value;
  options: Record<Value, string>;
  onChange(value: Value): void;
}

export function Segments<Value extends string>(props: SegmentsProps<Value>) {
  const name = useId();
  return (
    <div class="segments" role="radiogroup" aria-label={props.label}>
      {(Object.keys(props.options) as Value[]).map((key) => (
        <label key={key}>
          <input
            type="radio"
            name={name}
            checked={key === props.value}
            onChange={() => props.onChange(key)}
          />
          {props.options[key]}
        </label>
      ))}
    </div>
  );
}

export function More(props: { label: string; isOpen?: boolean; children: ComponentChildren }) {
  // Only at first: emptying its last field must not close it.
  const isOpen = useRef(props.isOpen).current;
  return (
    <details class="disclosure" open={isOpen}>
      <summary>
        <Icon name="chevron" />
        {props.label}
      </summary>
      {props.children}
    </details>
  );
}
