// On a phone the table's head is hidden, so each cell carries its column's name.
const names = [...document.querySelectorAll("#result_list thead th")].map((cell) => cell.textContent.trim());
for (const cell of document.querySelectorAll("#result_list td:not(.action-checkbox)")) {
  cell.dataset.label = names[cell.cellIndex];
  cell.classList.toggle("blank", !cell.querySelector("img") && ["", "-"].includes(cell.textContent.trim()));
}
