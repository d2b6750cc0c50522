// Making recordings, keeping them, and exporting them.

import { exportsCard } from "./recordings/exports.js";
import { libraryCard } from "./recordings/library.js";
import { recorderCard } from "./recordings/recorder.js";

export const styled = true;

export function mount(root) {
  root.append(recorderCard(), libraryCard(), exportsCard());
}
