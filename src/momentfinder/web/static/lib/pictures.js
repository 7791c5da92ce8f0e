// A `.picture` fits its `.frame` to the shape of the image or video in it, so that a box lies where it should.

import { setShares } from "./dom.js";

/** `box` is left, top, right and bottom, as shares of the picture. Without one, the outline is hidden. */
export function showBox(outline, box) {
  outline.hidden = !box;
  if (box) setShares(outline, { left: box[0], top: box[1], width: box[2] - box[0], height: box[3] - box[1] });
}

/** Without an address, the picture is left blank. */
export function showPicture(picture, address, box) {
  const image = picture.querySelector("img");
  if (!address) image.removeAttribute("src");
  else if (image.getAttribute("src") !== address) image.src = address;
  showBox(picture.querySelector(".box"), address && box);
}

/** A browser never asks again for a picture that it could not get. */
export function retryPictures() {
  for (const image of document.querySelectorAll("img[src]")) {
    if (image.complete && !image.naturalWidth) image.setAttribute("src", image.getAttribute("src"));
  }
}

function fit({ target }) {
  const frame = target.closest?.(".frame");
  const ratio = target.naturalWidth / target.naturalHeight || target.videoWidth / target.videoHeight;
  if (ratio) frame?.style.setProperty("--ratio", ratio);
  frame?.classList.toggle("blank", !ratio);
}

for (const type of ["load", "loadedmetadata", "emptied", "error"]) {
  document.addEventListener(type, fit, { capture: true });
}
