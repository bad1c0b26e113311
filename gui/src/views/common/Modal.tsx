import type { ComponentChildren } from "preact";
import { useId, useLayoutEffect, useRef } from "preact/hooks";
import type { Task } from "../../state/task";
import { Problem } from "./form";

interface Props {
  title: string;
  /** The main button's label. Without one there is only the way out. */
  action?: string;
  dismissal?: string;
  isDisabled?: boolean;
  isDangerous?: boolean;
  isWide?: boolean;
  task?: Task;
  /** Shown while the task is busy. */
  doing?: string;
  onSubmit?(): void;
  onClose(): void;
  children: ComponentChildren;
}

/** The browser keeps the focus inside, and gives it back afterwards. Enter submits; Escape closes. */
export function Modal(props: Props) {
  const { task, isDangerous } = props;
  const element = useRef<HTMLDialogElement>(null);
  const titleId = useId();
  useLayoutEffect(() => {
    const opened = element.current;
    opened?.showModal();
    const first = opened?.querySelector<HTMLElement>("[data-first]");
    first?.focus();
    if (first instanceof HTMLInputElement && !first.value.endsWith("/")) first.select();
    return () => opened?.close();
  }, []);
  const isReady = !props.isDisabled && !task?.isBusy;
  const submit = (event: Event) => {
    event.preventDefault();
    event.stopPropagation();
    if (isReady) props.onSubmit?.();
  };
  return (
    <dialog
      ref={element}
      class={props.isWide ? "modal roomy" : "modal"}
      aria-labelledby={titleId}
      onCancel={(event) => {
        event.preventDefault();
        props.onClose();
      }}
    >
      <form onSubmit={submit}>
        {task?.isBusy && <div class="loading" role="progressbar" aria-label={props.doing} />}
        <h1 id={titleId}>{props.title}</h1>
        <div class="modal-body">{props.children}</div>
        <Problem text={task?.error} />
        <footer>
          <span class="spacer muted name">{task?.isBusy && props.doing}</span>
          <button type="button" data-first={isDangerous || undefined} onClick={props.onClose}>
            {props.dismissal ?? "Cancel"}
          </button>
          {props.action && (
            <button
              type="submit"
              class={isDangerous ? "primary danger" : "primary"}
              disabled={!isReady}
            >
              {props.action}
            </button>
          )}
        </footer>
      </form>
    </dialog>
  );
}
