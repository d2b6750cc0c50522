import { watch } from "../api.js";
import { badge, card, table } from "../ui.js";

export function mount(root) {
  const services = table([
    { title: "Service", cell: (_, name) => name },
    { title: "State", cell: (service) => badge(service.state) },
  ]);
  root.append(card("Services", services));
  watch("/status", (status) => services.update(status.services));
}
