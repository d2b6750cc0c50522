// What can be used in this lab. Asking is slow, since every driver is asked, so it is done once a visit.

import { get, onLeave } from "../../api.js";

let asking = null;

export function description() {
  if (!asking) {
    asking = get("/description");
    asking.catch(() => (asking = null));
    onLeave(() => (asking = null));
  }
  return asking;
}
