import { type Box, FLAME_ROW } from "../model/flame";
import { fitText, type Surface } from "./canvas";

export interface FlameLook {
  scrollTop: number;
  selected: Box | undefined;
  labelOf(box: Box): string;
  /** A figure at the right end of a box that has room for it. */
  noteOf?(box: Box): string;
  /** Colours with their shares of the box, from its top down. */
  bandsOf(box: Box): [colour: string, share: number][];
  /** The strength of a colour means something, so it must not vary. */
  isFlat?: boolean;
  /** Null while nothing is searched for. */
  matches: ((box: Box) => boolean) | null;
}

const PADDING = 5;
const SHADE_STEP = 0.06;
const NARROWEST_LABEL = 26;
const NARROWEST_NOTED = 110;

export function paintFlame(
  { context, height, colour }: Surface,
  boxes: Box[],
  look: FlameLook,
): void {
  for (const box of boxes) {
    const y = box.depth * FLAME_ROW - look.scrollTop;
    if (y < -FLAME_ROW || y > height) continue;
    const isMatch = look.matches?.(box) ?? false;
    const isFaint = box.isAbove || (look.matches !== null && !isMatch);
    // A little variety keeps the boxes of one module apart.
    const shade = look.isFlat ? 0 : (box.functionId * 7) % 5;
    context.globalAlpha = isFaint ? 0.35 : 1 - shade * SHADE_STEP;
    let top = y;
    for (const [name, share] of isMatch ? [["var(--match)", 1] as const] : look.bandsOf(box)) {
      const thickness = share * (FLAME_ROW - 1);
      context.fillStyle = colour(name);
      context.beginPath();
      context.roundRect(box.x, top, Math.max(box.width - 1, 0.5), thickness, share === 1 ? 2 : 0);
      context.fill();
      top += thickness;
    }
    if (box.width < NARROWEST_LABEL) continue;
    context.globalAlpha = isFaint ? 0.65 : 1;
    context.fillStyle = colour("var(--text)");
    const note = box.width >= NARROWEST_NOTED ? look.noteOf?.(box) : "";
    const noteWidth = note ? context.measureText(note).width + PADDING : 0;
    if (note) context.fillText(note, box.x + box.width - noteWidth, y + FLAME_ROW / 2);
    context.fillText(
      fitText(context, look.labelOf(box), box.width - 2 * PADDING - noteWidth),
      box.x + PADDING,
      y + FLAME_ROW / 2,
    );
  }
  context.globalAlpha = 1;
  if (!look.selected) return;
  const { x, width, depth } = look.selected;
  context.strokeStyle = colour("var(--text)");
  context.lineWidth = 1.5;
  context.beginPath();
  context.roundRect(
    x + 0.75,
    depth * FLAME_ROW - look.scrollTop + 0.75,
    Math.max(width - 2.5, 1),
    FLAME_ROW - 2.5,
    2,
  );
  context.stroke();
}
