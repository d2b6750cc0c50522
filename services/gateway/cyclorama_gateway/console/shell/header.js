import { watch } from "../api.js";

export function startHeader() {
  watch("/status", (status) => (document.getElementById("where").textContent = `${status.world} at ${status.site}`), 0.5, { lasting: true });
}
