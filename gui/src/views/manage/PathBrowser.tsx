import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Directory, EntryKind } from "../../api/running";
import { plural } from "../../model/format";
import { absolutePath, directoryPart } from "../../model/paths";
import { useProject } from "../../state/project";
import { useRequest } from "../../state/request";
import { Problem } from "../common/form";
import { Icon } from "../common/Icon";
import { Modal } from "../common/Modal";
import { Portal } from "../common/Portal";

interface Props {
  title: string;
  /** What may be chosen. */
  kinds: EntryKind[];
  start?: string;
  action?: string;
  onChoose(path: string): void;
  onClose(): void;
}

function moveFocus(event: KeyboardEvent & { currentTarget: HTMLElement }): void {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (!step) return;
  const stops = [...event.currentTarget.querySelectorAll<HTMLElement>("input, .entry:enabled")];
  stops[stops.indexOf(event.target as HTMLElement) + step]?.focus();
  event.preventDefault();
}

/**
 * The server's files, which need not be the browser's. The field holds the whole choice: the list
 * shows its directory, narrowed by what follows the last slash.
 */
export function PathBrowser({ title, kinds, start, action, onChoose, onClose }: Props) {
  const project = useProject();
  const withSlash = (path: string) => path.replace(/\/?$/, "/");
  const [text, setText] = useState(withSlash(absolutePath(start || ".", project)));
  const [isTyped, setTyped] = useState(false);
  const field = useRef<HTMLInputElement>(null);
  const name = text.slice(text.lastIndexOf("/") + 1);
  const place = absolutePath(text.slice(0, text.length - name.length), project);
  const { reply, error, isLoading } = useRequest<Directory>("directory", { path: place });
  const isThere = reply?.path === place;
  useLayoutEffect(() => {
    if (reply && !isLoading && !isThere && !isTyped) setText(withSlash(reply.path));
  });
  const go = (path: string) => {
    setTyped(false);
    setText(withSlash(path));
    field.current?.focus();
  };
  const opens = (kind: EntryKind) =>
    kind === "directory" || (kind === "result" && !kinds.includes(kind));
  const entries = (isThere ? reply.entries : [])
    .filter((entry) => !entry.name.startsWith(".") || name.startsWith("."))
    .filter((entry) => !isTyped || entry.name.toLowerCase().includes(name.toLowerCase()))
    .sort((a, b) => +(b.kind === "directory") - +(a.kind === "directory"));
  const named = name ? reply?.entries.find((entry) => entry.name === name) : reply;
  const kind = isThere ? named?.kind : undefined;
  const isChoice = kind !== undefined && kinds.includes(kind);
  const entersDirectory = kind !== undefined && !isChoice && opens(kind) && name !== "";
  const chosen = absolutePath(text, project);
  const pick = (entry: Directory["entries"][number]) => {
    if (opens(entry.kind)) return go(withSlash(place) + entry.name);
    if (entry.name === name && !isTyped) return onChoose(chosen);
    setTyped(false);
    setText(withSlash(place) + entry.name);
  };
  const emptiness = () => {
    if (!isThere) return "There is no such directory.";
    if (!reply.is_readable) return "You may not read this directory.";
    return name ? "Nothing here matches." : "This directory is empty.";
  };
  return (
    <Modal
      title={title}
      action={action ?? "Choose"}
      isWide
      isDisabled={!isChoice && !entersDirectory}
      onSubmit={() => (isChoice ? onChoose(chosen) : go(chosen))}
      onClose={onClose}
    >
      <fieldset class="browser" aria-label="Files" onKeyDown={moveFocus}>
        <div class="controls">
          <button
            type="button"
            title="Parent directory"
            aria-label="Parent directory"
            disabled={place === "/"}
            onClick={() => go(directoryPart(place))}
          >
            <Icon name="up" />
          </button>
          <input
            ref={field}
            type="text"
            aria-label="Path"
            data-first
            spellcheck={false}
            autocomplete="off"
            value={text}
            onInput={(event) => {
              setTyped(true);
              setText(event.currentTarget.value);
            }}
          />
          <button type="button" onClick={() => go(project.directory)}>
            Project
          </button>
          <button type="button" onClick={() => go(project.home)}>
            Home
          </button>
        </div>
        <div class="entries">
          {isLoading && <div class="loading" role="progressbar" aria-label="Loading" />}
          {entries.map((entry) => (
            <button
              key={entry.name}
              type="button"
              class="entry"
              tabIndex={-1}
              aria-pressed={entry.name === name}
              disabled={!opens(entry.kind) && !kinds.includes(entry.kind)}
              onClick={() => pick(entry)}
            >
              <Icon name={entry.kind} />
              <span class="name">{entry.name}</span>
            </button>
          ))}
          {reply && !isLoading && !entries.length && <p class="placeholder">{emptiness()}</p>}
          {isThere && reply.omitted > 0 && (
            <p class="note muted">{plural(reply.omitted, "more entry", "more entries")}</p>
          )}
        </div>
      </fieldset>
      <Problem text={error} />
    </Modal>
  );
}

type ButtonProps = Omit<Props, "onClose"> & { label?: string; isFirst?: boolean };

export function BrowseButton({ label, isFirst, onChoose, ...props }: ButtonProps) {
  const [isOpen, setOpen] = useState(false);
  const choose = (path: string) => {
    setOpen(false);
    onChoose(path);
  };
  return (
    <>
      <button
        type="button"
        title={props.title}
        data-first={isFirst || undefined}
        onClick={() => setOpen(true)}
      >
        {label ?? "Browse…"}
      </button>
      {isOpen && (
        <Portal>
          <PathBrowser {...props} onChoose={choose} onClose={() => setOpen(false)} />
        </Portal>
      )}
    </>
  );
}
