// All that pages are built of.

export * from "./ui/content.js";
export * from "./ui/controls.js";
export * from "./ui/dialogs.js";
export * from "./ui/elements.js";
export * from "./ui/format.js";
export * from "./ui/icons.js";
export * from "./ui/pictures.js";
