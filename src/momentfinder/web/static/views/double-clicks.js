// The second click of a double click would undo the first, or hit whatever has moved under the pointer.

const ONCE =
  ".tile .choose, .right, .wrong, .keep, .remove, .more, .earlier, .later, #clear, #forget, #discard, #export";
let spent = null; // where such a button was when it was last pressed

const holds = (area, { clientX: x, clientY: y }) =>
  area.left <= x && x <= area.right && area.top <= y && y <= area.bottom;

// The count alone is not enough: a touch screen also counts a quick tap on the next card as a second click.
function ignoreRepeat(event) {
  if (event.detail > 1 && spent && holds(spent, event)) {
    event.preventDefault();
    event.stopPropagation();
  } else spent = event.target.closest(ONCE)?.getBoundingClientRect();
}

document.addEventListener("click", ignoreRepeat, { capture: true });
