// A header's button sorts its column: numbers largest first, names from A. Cells with no number stay last.
for (const button of document.querySelectorAll("thead button")) {
  button.addEventListener("click", () => {
    const header = button.parentElement;
    const body = header.closest("table").tBodies[0];
    const numeric = header.classList.contains("number");
    const ascending = header.ariaSort ? header.ariaSort === "descending" : !numeric;
    for (const other of header.parentElement.cells) other.ariaSort = null;
    header.ariaSort = ascending ? "ascending" : "descending";

    const sign = ascending ? 1 : -1;
    const compare = (a, b) => {
      if (!numeric) return sign * a.textContent.localeCompare(b.textContent, "en", { numeric: true });
      const [x, y] = [Number(a.dataset.value), Number(b.dataset.value)];
      return isNaN(x) || isNaN(y) ? isNaN(x) - isNaN(y) : sign * (x - y);
    };
    const column = header.cellIndex;
    body.append(...[...body.rows].sort((a, b) => compare(a.cells[column], b.cells[column])));
  });
}
