// Pans and zooms the scene on the canvas. All lengths are CSS pixels.
"use strict";

const MIN_SCALE = 0.05;
const MAX_SCALE = 4;
const MAX_FIT_SCALE = 1.25;
/** Labels are illegible at or below this scale. */
const ILLEGIBLE_SCALE = 0.55;
const MIN_REVEAL_SCALE = 0.8;
const FIT_PADDING = 48;
const TOOLBAR_HEIGHT = 44;
/** A pointer that moves farther than this while pressed drags instead of clicking. */
const DRAG_THRESHOLD = 4;
const WHEEL_LINE_HEIGHT = 16;
/** The scroll distance that changes the scale by a factor of e. */
const WHEEL_ZOOM_DISTANCE = 500;
/** Browsers report a pinch gesture as a wheel event with `ctrlKey` and a small delta. */
const PINCH_MULTIPLIER = 5;

class Viewport {
  x = 0;
  y = 0;
  scale = 1;
  /** Whether the last press panned the scene, in which case its click selects nothing. */
  wasDragged = false;
  /** The pointer position and the pan offset at the start of the current press. */
  #dragStart = null;

  constructor(canvas) {
    this.canvas = canvas;
    canvas.addEventListener("wheel", (event) => this.#handleWheel(event), { passive: false });
    canvas.addEventListener("pointerdown", (event) => this.#startDrag(event));
    addEventListener("pointermove", (event) => this.#updateDrag(event));
    addEventListener("pointerup", () => (this.#dragStart = null));
    addEventListener("resize", () => this.fitScene());
  }

  /** Multiplies the scale by `factor`, keeping the canvas point (`x`, `y`) fixed. */
  zoomBy(factor, x = this.canvas.clientWidth / 2, y = this.canvas.clientHeight / 2) {
    const scale = Math.min(MAX_SCALE, Math.max(MIN_SCALE, this.scale * factor));
    const ratio = scale / this.scale;
    this.#setTransform(x - (x - this.x) * ratio, y - (y - this.y) * ratio, scale);
  }

  /** Centers the whole scene in the area above the toolbar. */
  fitScene() {
    const { width, height } = this.canvas.firstChild.dataset;
    const availableWidth = this.canvas.clientWidth;
    const availableHeight = this.canvas.clientHeight - TOOLBAR_HEIGHT;
    const scale = Math.min(
      MAX_FIT_SCALE,
      (availableWidth - FIT_PADDING) / width,
      (availableHeight - FIT_PADDING) / height,
    );
    this.#setTransform((availableWidth - width * scale) / 2, (availableHeight - height * scale) / 2, scale);
  }

  /** Centers `box` if it is outside the viewport or too small to read. */
  revealBox(box) {
    const boxRect = box.getBoundingClientRect();
    const canvasRect = this.canvas.getBoundingClientRect();
    const isVisible =
      boxRect.left > canvasRect.left &&
      boxRect.right < canvasRect.right &&
      boxRect.top > canvasRect.top &&
      boxRect.bottom < canvasRect.bottom;
    if (isVisible && this.scale > ILLEGIBLE_SCALE) return;

    const { e: boxX, f: boxY } = box.transform.baseVal[0].matrix;
    const scale = Math.max(this.scale, MIN_REVEAL_SCALE);
    this.#setTransform(canvasRect.width / 2 - boxX * scale, canvasRect.height / 2 - boxY * scale, scale);
  }

  #setTransform(x, y, scale) {
    Object.assign(this, { x, y, scale });
    this.canvas.querySelector("g").setAttribute("transform", `translate(${x} ${y}) scale(${scale})`);
  }

  #handleWheel(event) {
    event.preventDefault();
    const { left, top } = this.canvas.getBoundingClientRect();
    const distance = event.deltaY * (event.deltaMode ? WHEEL_LINE_HEIGHT : 1) * (event.ctrlKey ? PINCH_MULTIPLIER : 1);
    this.zoomBy(Math.exp(-distance / WHEEL_ZOOM_DISTANCE), event.clientX - left, event.clientY - top);
  }

  #startDrag({ clientX, clientY }) {
    this.#dragStart = { clientX, clientY, x: this.x, y: this.y };
    this.wasDragged = false;
  }

  #updateDrag({ clientX, clientY }) {
    const start = this.#dragStart;
    if (!start) return;
    const deltaX = clientX - start.clientX;
    const deltaY = clientY - start.clientY;
    this.wasDragged ||= Math.hypot(deltaX, deltaY) > DRAG_THRESHOLD;
    if (this.wasDragged) this.#setTransform(start.x + deltaX, start.y + deltaY, this.scale);
  }
}
