"""The report: one HTML file, with its pictures as SVG inside it."""
