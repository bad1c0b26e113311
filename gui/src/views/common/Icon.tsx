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
};

export function Icon({ name }: { name: keyof typeof PATHS }) {
  return (
    <svg class={`icon icon-${name}`} viewBox="0 0 16 16" aria-hidden="true">
      <path d={PATHS[name]} />
    </svg>
  );
}
