const PATHS = {
  chevron: "M6 4l4 4-4 4",
  close: "M4 4l8 8M12 4l-8 8",
  warning: "M8 2.5l6 11H2zM8 7v3M8 11.8v.2",
  info: "M8 14.5a6.5 6.5 0 100-13 6.5 6.5 0 000 13zM8 7.5v4M8 5v.2",
  check: "M3 8.5l3.5 3.5L13 5",
  search: "M7 12A5 5 0 107 2a5 5 0 000 10zM10.5 10.5L14 14",
  download: "M8 2v8M4.5 7L8 10.5 11.5 7M3 13.5h10",
  folder: "M2 4h4l1.5 1.5H14V13H2z",
  theme: "M8 14A6 6 0 108 2a6 6 0 000 12zM8 2v12M8 5l4.5-1M8 8l6-1M8 11l5.500-1",
  sidebar: "M2 3h12v10H2zM6 3v10",
  plus: "M8 3v10M3 8h10",
  resume: "M5 3l8 5-8 5z",
  pause: "M5.5 3.5v9M10.5 3.5v9",
  stop: "M4 4h8v8H4z",
  mark: "M4 14V2.5h8l-2 3 2 3H4",
  cancel: "M4 4l8 8M12 4l-8 8",
  rename: "M3 13l.7-3L11 2.7 13.3 5 6 12.3z",
  delete: "M3 4.5h10M6.5 4.5v-2h3v2M4.5 4.5l.5 9h6l.5-9",
  copy: "M6 6h7.5v7.5H6zM10 3.5v-1H2.5V10h1",
  options: "M2.5 5h11M2.5 11h11M6 3v4M10 9v4",
  compare: "M2.5 7.5h4v6h-4zM9.5 2.5h4v11h-4z",
  swap: "M3 5.5h10l-2.5-2.5M13 10.5H3l2.5 2.5",
  down: "M8 3v10M4 9l4 4 4-4",
  up: "M8 13V3M4 7l4-4 4 4",
  directory: "M2 4h4l1.5 1.5H14V13H2z",
  file: "M4 2h5l3 3v9H4zM9 2v3h3",
  program: "M2 3h12v10H2zM5 6.5L7 8l-2 1.5M8.5 10H11",
  result: "M3 13.5v-4M6.3 13.5v-11M9.7 13.5v-7M13 13.5v-2",
};

export function Icon({ name }: { name: keyof typeof PATHS }) {
  return (
    <svg class={`icon icon-${name}`} viewBox="0 0 16 16" aria-hidden="true">
      <path d={PATHS[name]} />
    </svg>
  );
}
