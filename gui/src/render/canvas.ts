export interface Surface {
  context: CanvasRenderingContext2D;
  width: number;
  height: number;
  /** Resolves "var(--name)" to the theme's colour. */
  colour(reference: string): string;
}

/** Clears the canvas, and scales it so that one unit is a CSS pixel on any screen. */
export function surfaceOf(
  canvas: HTMLCanvasElement | null,
  width: number,
  height: number,
): Surface | null {
  const context = canvas?.getContext("2d");
  if (!canvas || !context || width < 1 || height < 1) return null;
  canvas.width = Math.round(width * devicePixelRatio);
  canvas.height = Math.round(height * devicePixelRatio);
  canvas.style.width = `${width}px`;
  canvas.style.height = `${height}px`;
  context.scale(devicePixelRatio, devicePixelRatio);
  const style = getComputedStyle(canvas);
  context.font = `11.5px ${style.fontFamily}`;
  context.textBaseline = "middle";
  context.textRendering = "optimizeSpeed"; // no ligatures
  const known = new Map<string, string>();
  const colour = (reference: string) => {
    const value =
      known.get(reference) ?? style.getPropertyValue(reference.slice("var(".length, -1));
    known.set(reference, value);
    return value;
  };
  return { context, width, height, colour };
}

export function fitText(context: CanvasRenderingContext2D, text: string, width: number): string {
  const whole = context.measureText(text).width;
  if (whole <= width) return text;
  let length = Math.floor((text.length * width) / whole);
  while (length > 0 && context.measureText(`${text.slice(0, length)}…`).width > width) length--;
  return length > 3 ? `${text.slice(0, length)}…` : "";
}
