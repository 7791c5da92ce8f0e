// A horizontal stretch of time: the whole video in the timeline, and the seconds around a moment in the trimmer.

import { clamp } from "./format.js";

export class Strip {
  start = 0;
  end = 1;

  constructor(root) {
    this.root = root;
  }

  share(seconds) {
    return (seconds - this.start) / (this.end - this.start);
  }

  /** Lay an element over a span, or at one time. */
  place(child, start, end = start) {
    const [left, right] = [start, end].map((seconds) => 100 * clamp(this.share(seconds), 0, 1));
    child.style.setProperty("--left", `${left}%`);
    child.style.setProperty("--width", `${right - left}%`);
    return child;
  }

  /** Calls `move(seconds, dragging, grabbed)` from the press of a pointer until its release. */
  onDrag(move) {
    let grabbed = null;
    const report = ({ clientX }, dragging) => {
      const { left, width } = this.root.getBoundingClientRect();
      move(this.start + ((this.end - this.start) * (clientX - left)) / width, dragging, grabbed);
    };
    this.root.addEventListener("pointerdown", (event) => {
      if (event.button) return;
      grabbed = event.target;
      this.root.setPointerCapture(event.pointerId);
      report(event, true);
    });
    this.root.addEventListener("pointermove", (event) => grabbed && report(event, true));
    this.root.addEventListener("pointerup", (event) => grabbed && report(event, false));
    this.root.addEventListener("lostpointercapture", () => (grabbed = null));
  }
}
