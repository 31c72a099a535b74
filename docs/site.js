// Mark each table that is wider than its frame, since one cut at a column's edge looks complete.
addEventListener("DOMContentLoaded", () => {
  const observer = new ResizeObserver((changes) => {
    for (const { target: frame } of changes) {
      frame.classList.toggle("too-wide", frame.scrollWidth > frame.clientWidth);
    }
  });
  for (const frame of document.querySelectorAll(".table-wrapper")) observer.observe(frame);
});
